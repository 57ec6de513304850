package router

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

const longestTableName = 64

// ownName is the table's name without its database.
func (t *Table) ownName() string {
	if origin := t.Origins[0].Name; t.ID == origin.String() {
		return origin.Table
	}
	return t.ID
}

// allowedTargets returns the placement's `targets`, or else the given ones.
func (b *builder) allowedTargets(p *Placement, otherwise []int) []int {
	if len(p.Spec.Targets) == 0 {
		return otherwise
	}
	targets := make([]int, len(p.Spec.Targets))
	for i, name := range p.Spec.Targets {
		targets[i] = b.targets[name]
	}
	return targets
}

func (b *builder) allTargets() []int {
	targets := make([]int, len(b.cfg.Targets))
	for i := range targets {
		targets[i] = i
	}
	return targets
}

// makeNodes fills p.Nodes with the placement's tables on the given targets.
func (b *builder) makeNodes(p *Placement, targets []int) error {
	names, err := expand(p.Spec.Nodes)
	if err != nil {
		return fmt.Errorf("nodes: %w", err)
	}
	qualified := 0
	for _, name := range names {
		if strings.Contains(name, ".") {
			qualified++
		}
	}
	switch {
	case len(names) == 0:
		names = []string{cmp.Or(p.Spec.Rename, p.Table.ownName())}
	case qualified == len(names):
		return b.makeListedNodes(p, names, targets)
	case qualified > 0:
		return fmt.Errorf("nodes must name a target in every entry or in none")
	}
	for _, target := range targets {
		for _, name := range names {
			if err := b.addNode(p, target, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) makeListedNodes(p *Placement, names []string, targets []int) error {
	for _, name := range names {
		dot := strings.LastIndex(name, ".")
		target, known := b.targets[name[:dot]]
		if !known || !slices.Contains(targets, target) {
			return fmt.Errorf("nodes names %s, and %s is not one of the table's targets", name, name[:dot])
		}
		if err := b.addNode(p, target, name[dot+1:]); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addNode(p *Placement, target int, table string) error {
	if table == "" || len([]rune(table)) > longestTableName || strings.HasPrefix(table, ownPrefix) || strings.ContainsAny(table, "{}") && len(p.Spec.Nodes) > 0 {
		return fmt.Errorf("%q cannot name a target table: it needs 1 to %d characters, no prefix %s, and ranges written as {0..3}", table, longestTableName, ownPrefix)
	}
	n := &Node{Target: target, Name: schema.Name{DB: b.cfg.Targets[target].Endpoint.Database, Table: table}, Placement: p}
	if table != p.Table.ID {
		n.Suffix = fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(table)))
	}
	p.Nodes = append(p.Nodes, n)
	return nil
}

// byTarget groups nodes by target, in the order in which the targets first appear.
func byTarget(nodes []*Node) (groups [][]*Node, position map[int]int) {
	position = map[int]int{}
	for _, n := range nodes {
		i, seen := position[n.Target]
		if !seen {
			i, position[n.Target] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], n)
	}
	return groups, position
}

func singly(nodes []*Node) [][]*Node { return slices.Collect(slices.Chunk(nodes, 1)) }

// groupNames returns what a rule may call each group: its target, or any name of its one node.
func (b *builder) groupNames(p *Placement) [][]string {
	names := make([][]string, len(p.groups))
	for i, group := range p.groups {
		target, table := b.cfg.Targets[group[0].Target].Name, group[0].Name.Table
		if len(p.Spec.Nodes) == 0 || p.Spec.TableShard != nil {
			names[i] = []string{target}
		} else {
			names[i] = []string{table, target + "." + table, target}
		}
	}
	return names
}

func tableNames(group []*Node) [][]string {
	names := make([][]string, len(group))
	for i, n := range group {
		names[i] = []string{n.Name.Table}
	}
	return names
}
