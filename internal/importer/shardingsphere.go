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
	"github.com/binsync/binsync/pkg/fault"
)

// SphereOptions names a ShardingSphere 5 YAML file, and says what it does not.
type SphereOptions struct {
	File, Encoding, TimeZone string
}

type sphereFile struct {
	DatabaseName string      `yaml:"databaseName"`
	SchemaName   string      `yaml:"schemaName"`
	DataSources  yaml.Node   `yaml:"dataSources"` // a mapping whose order matters
	Rules        []yaml.Node `yaml:"rules"`
}

type sphereDataSource struct {
	URL      string `yaml:"url"`
	JdbcURL  string `yaml:"jdbcUrl"`
	Username string `yaml:"username"`
}

// sphereGroup is a group of read/write splitting, in the spellings of several releases.
type sphereGroup struct {
	Writer  string   `yaml:"writeDataSourceName"`
	Readers []string `yaml:"readDataSourceNames"`
	Static  struct {
		Writer  string   `yaml:"writeDataSourceName"`
		Readers []string `yaml:"readDataSourceNames"`
	} `yaml:"staticStrategy"`
	Props map[string]string `yaml:"props"`
}

type sphereImport struct {
	*draft
	SphereOptions
	sources map[string]sphereDataSource
	// order lists the data sources that rules may name.
	order []string
}

// ShardingSphere reads the rules of a JDBC or proxy configuration.
func ShardingSphere(o SphereOptions) (Result, error) {
	otherwise, err := findEncoding(o.Encoding)
	if err != nil {
		return Result{}, err
	}
	text, err := readFile(o.File, otherwise)
	if err != nil {
		return Result{}, err
	}
	var file sphereFile
	s := sphereImport{SphereOptions: o}
	if err = yaml.Unmarshal(text, &file); err == nil {
		s.draft = newDraft(cmp.Or(file.DatabaseName, file.SchemaName))
		err = s.read(file)
	}
	if err != nil {
		return Result{}, fault.Config(fmt.Sprintf("%s: %v", o.File, err),
			"name a ShardingSphere 5 YAML file with dataSources and rules, and give --encoding if it is not UTF-8")
	}
	return s.result()
}

func (s *sphereImport) read(file sphereFile) error {
	if file.DataSources.Kind != yaml.MappingNode || len(file.Rules) == 0 {
		return errors.New("it has no dataSources or no rules at its top level")
	}
	if err := file.DataSources.Decode(&s.sources); err != nil {
		return fmt.Errorf("line %d: each data source needs a name of its own, a url and a username", file.DataSources.Line)
	}
	for pair := range slices.Chunk(file.DataSources.Content, 2) {
		s.order = append(s.order, pair[0].Value)
	}
	// Groups must be known before the tables on them, and encrypted tables before their rules.
	steps := []struct {
		tag  string
		read func(*yaml.Node) error
	}{
		{"!READWRITE_SPLITTING", s.readGroups}, {"!ENCRYPT", s.readEncrypted},
		{"!SHARDING", s.readSharding}, {"!BROADCAST", s.readBroadcast}, {"!SINGLE", s.readSingle},
	}
	rules := file.Rules
	for i, step := range steps {
		tagged := func(rule yaml.Node) bool { return rule.Tag == step.tag }
		if at := slices.IndexFunc(rules, tagged); at >= 0 {
			if err := step.read(&rules[at]); err != nil {
				return err
			}
			rules = slices.Delete(rules, at, at+1)
		}
		if i == 0 {
			s.addTargets()
		}
	}
	for _, rule := range rules {
		s.note("the rule %s is not imported", rule.Tag)
	}
	return nil
}

func (s *sphereImport) addTargets() {
	for _, name := range s.order {
		source := s.sources[name]
		s.addTarget(name, name, source.Username, cmp.Or(source.JdbcURL, source.URL), "")
	}
}

// readGroups lets each group stand for its writer, and hides its members.
func (s *sphereImport) readGroups(node *yaml.Node) error {
	var rule struct {
		Older map[string]sphereGroup `yaml:"dataSources"`
		Newer map[string]sphereGroup `yaml:"dataSourceGroups"`
	}
	if err := node.Decode(&rule); err != nil {
		return err
	}
	members := map[string]bool{}
	for _, groups := range []map[string]sphereGroup{rule.Older, rule.Newer} {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			group := groups[name]
			writer := cmp.Or(group.Writer, group.Static.Writer, group.Props["write-data-source-name"])
			s.sources[name], s.order = s.sources[writer], append(s.order, name)
			readers := strings.Split(group.Props["read-data-source-names"], ",")
			for _, member := range slices.Concat([]string{writer}, readers, group.Readers, group.Static.Readers) {
				members[strings.TrimSpace(member)] = true
			}
		}
	}
	s.order = slices.DeleteFunc(s.order, func(name string) bool { return members[name] })
	return nil
}

func (s *sphereImport) readEncrypted(node *yaml.Node) error {
	var rule struct{ Tables map[string]yaml.Node }
	err := node.Decode(&rule)
	for _, name := range slices.Sorted(maps.Keys(rule.Tables)) {
		s.add(config.Table{Name: name}, errors.New("ShardingSphere encrypts some of its columns, and binsync does not"))
	}
	return err
}

func (s *sphereImport) readBroadcast(node *yaml.Node) error {
	var rule struct{ Tables []string }
	err := node.Decode(&rule)
	s.addBroadcast(rule.Tables)
	return err
}

func (s *sphereImport) addBroadcast(tables []string) {
	for name := range strings.FieldsFuncSeq(strings.Join(tables, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		s.add(config.Table{Name: name, Placement: config.Placement{Global: true, Targets: s.order}}, nil)
	}
}

func (s *sphereImport) readSingle(node *yaml.Node) error {
	var rule struct {
		Tables  []string
		Default string `yaml:"defaultDataSource"`
	}
	err := node.Decode(&rule)
	for _, entry := range rule.Tables {
		source, table, _ := strings.Cut(entry, ".")
		if strings.Contains(entry, "*") || table == "" {
			s.note("the single tables %s are wherever ShardingSphere finds them: list each with its target", entry)
			continue
		}
		s.add(config.Table{Name: table, Placement: config.Placement{Targets: []string{source}}}, nil)
	}
	if rule.Default != "" {
		s.add(config.Table{Name: "*", Placement: config.Placement{Targets: []string{rule.Default}}}, nil)
	}
	return err
}
