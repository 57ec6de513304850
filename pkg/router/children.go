package router

import (
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/fault"
)

// follow places a child's rows with their parent's.
func (b *builder) follow(p *Placement) error {
	spec := p.Spec.Parent
	link, err := b.link(p.Table, spec.Column, spec.Table, spec.References)
	if err != nil {
		return err
	}
	parent, err := b.parentPlacement(link.table, spec.Placement)
	if err != nil {
		return err
	}
	parentGroups, _ := byTarget(parent.Nodes)
	targets := make([]int, len(parentGroups))
	for i, group := range parentGroups {
		targets[i] = group[0].Target
	}
	if err := b.makeNodes(p, b.allowedTargets(p, targets)); err != nil {
		return err
	}
	p.fingerprint = b.fingerprintOf(p, parent.fingerprint)
	bound := len(p.Spec.Nodes) > 0 && p.Spec.TableShard == nil
	if err := b.mirrorGroups(p, parent, bound); err != nil {
		return err
	}
	p.rule = parent.rule.inherited(p.Table, link)
	if bound {
		p.tableRule = parent.tableRule.inherited(p.Table, link)
	}
	return b.splitTables(p)
}

func (b *builder) parentPlacement(parent *Table, name string) (*Placement, error) {
	i := slices.IndexFunc(parent.Placements, func(p *Placement) bool {
		return name == "" || name == p.Spec.Rename || p.Spec.Rename == "" && name == parent.ownName()
	})
	switch {
	case len(parent.Placements) == 0:
		return nil, fault.Config("its parent "+parent.ID+" is not synced, so it has no place", "list the parent under tables, with a rule")
	case i < 0:
		return nil, fault.Config(fmt.Sprintf("its parent %s has no placement named %q", parent.ID, name), "set parent.placement to the rename of one")
	}
	p := parent.Placements[i]
	b.place(p)
	switch {
	case b.progress[p] == building:
		return nil, fault.Config("its chain of parents leads back to itself", "give one table of the chain a shard rule")
	case b.progress[p] == broken:
		return nil, errReported
	case p.Spec.Global:
		return nil, fault.Config("its parent "+parent.ID+" is global", "make it global too, or give it a rule of its own")
	}
	return p, nil
}

// mirrorGroups gives the child a group for each of the parent's, on the same target. A bound child
// has one table for each of the parent's, paired by their order on that target.
func (b *builder) mirrorGroups(p, parent *Placement, bound bool) error {
	own, ownAt := byTarget(p.Nodes)
	theirs, _ := byTarget(parent.Nodes)
	twins := map[*Node]*Node{}
	for _, group := range theirs {
		i, ok := ownAt[group[0].Target]
		if !ok || len(own) != len(theirs) {
			return fault.Config("it must be on exactly the targets of its parent "+parent.Table.ID, "remove its targets, or list the parent's")
		}
		if !bound {
			continue
		}
		if len(own[i]) != len(group) {
			return fault.Config(
				fmt.Sprintf("it has %d tables on %s, where its parent has %d", len(own[i]), b.cfg.Targets[group[0].Target].Name, len(group)),
				"list one node for each of the parent's, or add table_shard")
		}
		for k, n := range group {
			twins[n] = own[i][k]
		}
	}
	p.groups = make([][]*Node, len(parent.groups))
	for i, group := range parent.groups {
		if !bound {
			p.groups[i] = own[ownAt[group[0].Target]]
			continue
		}
		for _, n := range group {
			p.groups[i] = append(p.groups[i], twins[n])
		}
	}
	return nil
}
