package ddl

import (
	"reflect"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// work lists what the targets need to get from the old plan to the new one. Any table can be among it, since the
// foreign keys that it keeps depend on its parents.
func (e *edit) work(after *router.Plan) (*checkpoint.Change, error) {
	before, err := e.planBefore()
	if err != nil {
		return nil, err
	}
	change := &checkpoint.Change{Statement: e.text(), Handovers: e.handovers(after)}
	for _, n := range e.entries {
		if n.was.Def == nil {
			continue
		}
		for i, old := range before.ByID(n.was.ID).Placements {
			if n.replaces {
				change.Drop = append(change.Drop, e.nodes(old)...)
			}
			if n.gone {
				continue
			}
			p := after.ByID(n.ID).Placements[i]
			step := &checkpoint.Placement{Table: n.ID, Change: n.placed(old, p), Truncate: n.truncate, From: e.nodes(old), To: e.nodes(p)}
			if n.touched() || !reflect.DeepEqual(step.From, step.To) {
				change.Placements = append(change.Placements, step)
			}
		}
	}
	return change, nil
}

func (e *edit) handovers(after *router.Plan) (handovers []checkpoint.Handover) {
	for _, n := range e.entries {
		switch {
		case n.was.Def == nil || !n.synced():
		case n.gone:
			handovers = append(handovers, checkpoint.Handover{From: n.was.ID})
		case n.ID != n.was.ID || after.ByID(n.ID).Rule != n.Rule:
			handover := checkpoint.Handover{From: n.was.ID, To: n.ID}
			for _, p := range after.ByID(n.ID).Placements {
				handover.Nodes = append(handover.Nodes, e.nodes(p)...)
			}
			handovers = append(handovers, handover)
		}
	}
	return handovers
}

// placed restates a table's change in the column names of one placement.
func (n *entry) placed(old, p *router.Placement) schema.Change {
	change := schema.Change{Before: old.Def, After: p.Def}
	if n.change == nil || n.whyCopy != "" {
		return change
	}
	change.Emptied, change.Renamed = n.change.Emptied, map[string]string{}
	for i, column := range n.change.Before.Columns {
		if old.Column(i) < 0 {
			continue
		}
		name := old.Def.Columns[old.Column(i)].Name
		if next := n.change.Successor(column.Name); next < 0 || p.Column(next) < 0 {
			change.Dropped = append(change.Dropped, name)
		} else if renamed := p.Def.Columns[p.Column(next)].Name; renamed != name {
			change.Renamed[strings.ToLower(name)] = renamed
		}
	}
	return change
}

func (f *Follower) nodes(p *router.Placement) []checkpoint.Node {
	nodes := make([]checkpoint.Node, len(p.Nodes))
	for i, n := range p.Nodes {
		nodes[i] = checkpoint.Node{Target: f.Config.Targets[n.Target].Name, Table: n.Name.Table, ForeignKeys: slices.Clone(n.ForeignKeys), Suffix: n.Suffix}
	}
	return nodes
}
