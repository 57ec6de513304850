package preflight

import (
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/router"
)

func (c *checker) describePlan() {
	c.report.Shards = make([]ShardPlan, len(c.cfg.Targets))
	for i, target := range c.cfg.Targets {
		c.report.Shards[i].Target = target.Name
	}
	for _, table := range c.report.Plan.Tables {
		for _, placement := range table.Placements {
			c.describePlacement(table, placement)
		}
	}
}

func (c *checker) describePlacement(table *router.Table, placement *router.Placement) {
	plan := TablePlan{Name: table.ID, Rule: describeRule(placement.Spec), Rows: table.Def.EstimatedRows, Bytes: table.Def.EstimatedBytes}
	if placement.Spec.Rename != "" {
		plan.Name += " as " + placement.Spec.Rename
	}
	for _, node := range placement.Nodes {
		if name := c.cfg.Targets[node.Target].Name; !slices.Contains(plan.Targets, name) {
			plan.Targets = append(plan.Targets, name)
		}
	}
	copies, nodes := int64(1), int64(len(placement.Nodes))
	if placement.Spec.Global {
		copies = int64(len(plan.Targets))
	}
	for _, node := range placement.Nodes {
		shard := &c.report.Shards[node.Target]
		shard.Tables++
		shard.Rows += plan.Rows * copies / nodes
		shard.Bytes += plan.Bytes * copies / nodes
	}
	c.report.Tables = append(c.report.Tables, plan)
}

func describeRule(p config.Placement) string {
	rule := "unsharded"
	switch {
	case p.Shard != nil:
		rule = fmt.Sprintf("%s(%s)", p.Shard.Function, p.Shard.Column)
	case p.Parent != nil:
		rule = fmt.Sprintf("with its parent in %s, by %s", p.Parent.Table, p.Parent.Column)
	case p.Lookup != nil:
		rule = fmt.Sprintf("%s looked up in %s", p.Lookup.Column, p.Lookup.Table)
	case p.Global:
		rule = "global"
	}
	if p.TableShard != nil {
		rule += fmt.Sprintf(", then %s(%s)", p.TableShard.Function, p.TableShard.Column)
	}
	if p.Filter != "" {
		rule += ", filtered"
	}
	return rule
}
