package router

import (
	"slices"

	"github.com/binsync/binsync/pkg/schema"
)

// keepForeignKeys gives a placement's nodes the foreign keys that hold on every one of them.
func (b *builder) keepForeignKeys(p *Placement) {
	t := p.Table
	for _, fk := range t.Def.ForeignKeys {
		parent := b.plan.Find(Origin{t.Origins[0].Source, fk.Parent})
		if parent == nil {
			continue
		}
		for _, candidate := range parent.Placements {
			if p.keepForeignKey(fk, candidate) {
				break
			}
		}
	}
}

func (p *Placement) keepForeignKey(fk schema.ForeignKey, parent *Placement) bool {
	links := make([]hop, len(fk.Columns))
	fk.Columns, fk.ParentColumns = slices.Clone(fk.Columns), slices.Clone(fk.ParentColumns)
	for i := range links {
		from, to := p.Table.Def.ColumnIndex(fk.Columns[i]), parent.Table.Def.ColumnIndex(fk.ParentColumns[i])
		if from < 0 || to < 0 || p.Column(from) < 0 || parent.Column(to) < 0 {
			return false
		}
		// Types differ while one table's definition is from later in the log than the other's.
		if !p.Table.Def.Columns[from].CanReference(parent.Table.Def.Columns[to]) {
			return false
		}
		links[i] = hop{from, parent.Table, to}
		fk.Columns[i], fk.ParentColumns[i] = p.Def.Columns[p.Column(from)].Name, parent.Def.Columns[parent.Column(to)].Name
	}
	homes := p.parentNodes(parent, links)
	if homes == nil || parent.Filters() {
		return false
	}
	for _, n := range p.Nodes {
		fk.Parent = homes[n].Name
		n.ForeignKeys = append(n.ForeignKeys, fk)
	}
	return true
}

// parentNodes maps each node to the one node on its target that holds the parents of all its
// rows. It returns nil if some node has none.
func (p *Placement) parentNodes(parent *Placement, links []hop) map[*Node]*Node {
	follows := func(own, theirs *chooser) bool {
		return slices.ContainsFunc(links, func(link hop) bool { return own.agrees(theirs.inherited(p.Table, link)) })
	}
	if parent.rule != nil && !follows(p.rule, parent.rule) {
		return nil
	}
	sameTable := follows(p.tableRule, parent.tableRule)
	everywhere, at := byTarget(parent.Nodes)
	homes := make(map[*Node]*Node, len(p.Nodes))
	for g, group := range p.groups {
		var candidates []*Node
		if parent.rule != nil {
			candidates = parent.groups[g]
		} else if i, ok := at[group[0].Target]; ok {
			candidates = everywhere[i]
		}
		for k, n := range group {
			var home *Node
			if len(candidates) == 1 {
				home = candidates[0]
			} else if sameTable && len(candidates) == len(group) {
				home = candidates[k]
			}
			if home == nil || home.Target != n.Target || homes[n] != nil && homes[n] != home {
				return nil
			}
			homes[n] = home
		}
	}
	return homes
}
