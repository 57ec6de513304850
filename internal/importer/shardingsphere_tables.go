package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/sharding"
)

type sphereSharding struct {
	Tables           map[string]sphereTable `yaml:"tables"`
	AutoTables       map[string]sphereTable `yaml:"autoTables"`
	BroadcastTables  []string               `yaml:"broadcastTables"`
	DatabaseStrategy sphereStrategy         `yaml:"defaultDatabaseStrategy"`
	TableStrategy    sphereStrategy         `yaml:"defaultTableStrategy"`
	Column           string                 `yaml:"defaultShardingColumn"`
	Algorithms       map[string]struct {
		Type  string
		Props map[string]string
	} `yaml:"shardingAlgorithms"`
}

type sphereTable struct {
	Nodes            string         `yaml:"actualDataNodes"`
	DatabaseStrategy sphereStrategy `yaml:"databaseStrategy"`
	TableStrategy    sphereStrategy `yaml:"tableStrategy"`
	Sources          string         `yaml:"actualDataSources"`
	AutoStrategy     sphereStrategy `yaml:"shardingStrategy"`
}

// sphereStrategy has one key: standard, complex, hint or none.
type sphereStrategy map[string]struct {
	Column    string `yaml:"shardingColumn"`
	Algorithm string `yaml:"shardingAlgorithmName"`
}

func (s *sphereImport) readSharding(node *yaml.Node) error {
	var rule sphereSharding
	if err := node.Decode(&rule); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Tables)) {
		placement, err := s.placement(rule, name)
		s.add(config.Table{Name: name, Placement: placement}, err)
	}
	for _, name := range slices.Sorted(maps.Keys(rule.AutoTables)) {
		placement, err := s.autoPlacement(rule, name)
		s.add(config.Table{Name: name, Placement: placement}, err)
	}
	s.addBroadcast(rule.BroadcastTables)
	return nil
}

// shard returns nil where there is no strategy.
func (s *sphereImport) shard(rule sphereSharding, strategy, otherwise sphereStrategy) (*config.Shard, error) {
	if len(strategy) == 0 {
		strategy = otherwise
	}
	if _, none := strategy["none"]; none || len(strategy) == 0 {
		return nil, nil
	}
	standard, ok := strategy["standard"]
	if !ok {
		return nil, fmt.Errorf("its %s strategy does not place a row by one column", slices.Min(slices.Collect(maps.Keys(strategy))))
	}
	algorithm, ok := rule.Algorithms[standard.Algorithm]
	shard := &config.Shard{
		Column: cmp.Or(standard.Column, rule.Column), Function: "shardingsphere." + strings.ToUpper(algorithm.Type),
		Properties: algorithm.Props, TimeZone: s.TimeZone,
	}
	switch {
	case !ok || shard.Column == "":
		return nil, fmt.Errorf("its strategy lacks a column, or the algorithm %q is not defined", standard.Algorithm)
	case !sharding.Has(shard.Function):
		return nil, fmt.Errorf("binsync does not know the algorithm type %s", algorithm.Type)
	case strings.HasSuffix(shard.Function, "HASH_MOD") || strings.Contains(algorithm.Props["algorithm-expression"], "hashCode"):
		s.note("a hash depends on the Java type of the key, which is taken from the column's: set key_type where the application binds another")
	case strings.HasSuffix(shard.Function, "INTERVAL") && s.TimeZone == "":
		s.note("TIMESTAMP keys are read in UTC: give the application's zone with --time-zone")
	}
	return shard, nil
}

// layout is a table's actual nodes by data source.
type layout struct {
	sources []string
	tables  map[string][]string
}

func newLayout(nodes []string) (layout, error) {
	l := layout{tables: map[string][]string{}}
	for _, node := range nodes {
		source, table, ok := strings.Cut(node, ".")
		if !ok {
			return l, fmt.Errorf("the data node %s is not written as source.table", node)
		}
		if l.tables[source] == nil {
			l.sources = append(l.sources, source)
		}
		l.tables[source] = append(l.tables[source], table)
	}
	if len(nodes) == 0 {
		return l, errors.New("it has no data node")
	}
	return l, nil
}

// shared returns the tables that every source has, or nil if they differ.
func (l layout) shared() []string {
	first := l.tables[l.sources[0]]
	if slices.ContainsFunc(l.sources, func(source string) bool { return !slices.Equal(l.tables[source], first) }) {
		return nil
	}
	return first
}

func (s *sphereImport) placement(rule sphereSharding, name string) (p config.Placement, err error) {
	t := rule.Tables[name]
	nodes, err := groovyList(t.Nodes)
	if t.Nodes == "" {
		nodes, err = product(s.order, []string{"." + name})
	}
	l, layoutErr := newLayout(nodes)
	if err := cmp.Or(err, layoutErr); err != nil {
		return p, err
	}
	if p.Targets = l.sources; len(l.sources) > 1 {
		if p.Shard, err = s.shard(rule, t.DatabaseStrategy, rule.DatabaseStrategy); err != nil {
			return p, err
		}
	}
	switch shared := l.shared(); len(shared) {
	case 0:
		p.Nodes = compact(nodes)
	case 1:
		if shared[0] != name {
			p.Rename = shared[0]
		}
		return p, nil
	default:
		p.Nodes = compact(shared)
	}
	p.TableShard, err = s.shard(rule, t.TableStrategy, rule.TableStrategy)
	if err == nil && p.TableShard == nil {
		err = errors.New("it has several table names and no table strategy")
	}
	if p.Shard == nil && l.shared() == nil {
		p.Shard, p.TableShard = p.TableShard, nil // the table's name tells the data source
	}
	return p, err
}

// autoPlacement deals the algorithm's tables out to the data sources in turn.
func (s *sphereImport) autoPlacement(rule sphereSharding, name string) (p config.Placement, err error) {
	t := rule.AutoTables[name]
	if p.Targets, err = groovyList(t.Sources); err != nil {
		return p, err
	}
	if len(p.Targets) == 0 {
		p.Targets = s.order
	}
	if p.Shard, err = s.shard(rule, t.AutoStrategy, rule.TableStrategy); err != nil {
		return p, err
	}
	if p.Shard == nil || len(p.Targets) == 0 {
		return p, errors.New("it has no shardingStrategy or no data source")
	}
	count := sharding.AutoTables(p.Shard)
	if count < 1 || count > router.MaxNodes {
		return p, fmt.Errorf("its algorithm's properties do not give between 1 and %d tables", router.MaxNodes)
	}
	for i := range count {
		p.Nodes = append(p.Nodes, fmt.Sprintf("%s.%s_%d", p.Targets[i%len(p.Targets)], name, i))
	}
	p.Nodes = compact(p.Nodes)
	return p, nil
}
