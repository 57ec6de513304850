package router

import (
	"fmt"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// Placement is one copy of a table's rows, spread over its nodes.
type Placement struct {
	Table *Table
	// Def has the target's column names, and the same key columns, order and bytes as the source.
	Def   *schema.Table
	Nodes []*Node
	// Spec is the placement as the config gives it.
	Spec config.Placement

	// The rule picks a group, and tableRule one node of it. Without a rule every group gets the row.
	groups    [][]*Node
	rule      *chooser
	tableRule *chooser

	reshaping
	fingerprint string
}

// Route returns the nodes that hold a row, and none if the filter leaves it out. The caller must
// not modify them. It is safe for concurrent use.
func (p *Placement) Route(values []schema.Value) ([]*Node, error) {
	if keep, err := p.keeps(values); !keep {
		return nil, err
	}
	candidates, group := p.Nodes, 0
	if p.rule != nil {
		var err error
		if group, err = p.rule.choose(0, values); err != nil {
			return nil, p.unplaced(p.rule, values, err)
		}
		candidates = p.groups[group]
	}
	if p.tableRule == nil {
		return candidates, nil
	}
	i, err := p.tableRule.choose(group, values)
	if err != nil {
		return nil, p.unplaced(p.tableRule, values, err)
	}
	return candidates[i : i+1], nil
}

// Orphan reports whether a looked-up row lacks the row that decides its place. Route then gives
// the first node.
func (p *Placement) Orphan(values []schema.Value) bool {
	return p.rule.orphan(values) || p.tableRule.orphan(values)
}

// KeyColumns returns the table's own columns that decide a row's place: the rule's, then
// table_shard's.
func (p *Placement) KeyColumns() []int {
	var columns []int
	for _, c := range p.choosers() {
		if own := c.ownColumn(); len(columns) == 0 || columns[0] != own {
			columns = append(columns, own)
		}
	}
	return columns
}

func (p *Placement) choosers() []*chooser {
	var all []*chooser
	for _, c := range []*chooser{p.rule, p.tableRule} {
		if c != nil {
			all = append(all, c)
		}
	}
	return all
}

// UnplacedError is the cause of the halt that Route returns for a key without a place.
type UnplacedError struct {
	// Key is the column and its value, as in `region="north"`.
	Key    string
	Reason error
	halt   error
}

func (e *UnplacedError) Error() string { return e.halt.Error() }
func (e *UnplacedError) Unwrap() error { return e.halt }

func (p *Placement) unplaced(c *chooser, values []schema.Value, reason error) error {
	key := c.key.Name + "=" + c.key.Describe(values[c.at])
	if len(c.path) > 0 {
		key = c.path[len(c.path)-1].table.ID + "." + key
	}
	return &UnplacedError{key, reason, fault.Halt(fmt.Sprintf("%s has no place for %s: %v", p.describeRow(values), key, reason), c.remedy)}
}

func (p *Placement) describeRow(values []schema.Value) string {
	def := p.Table.Def
	if len(def.Key) == 0 || values[def.Key[0]] == nil {
		return "table " + p.Table.ID
	}
	return fmt.Sprintf("table %s: the row %s", p.Table.ID, def.DescribeKey(schema.Key(nil).Pick(values, def.Key)))
}
