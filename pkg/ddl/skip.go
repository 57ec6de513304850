package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Skip changes progress to go on after a statement that the operator has dealt with. It refuses unless the targets fit
// the tables as that statement left them. The config may have changed since the halt.
func (f *Follower) Skip(ctx context.Context, progress *checkpoint.Progress) error {
	switch {
	case progress != nil && progress.Change != nil:
		return f.skipWork(ctx, progress)
	case progress == nil || progress.Halted == nil || progress.Halted.After != progress.Sources[progress.Halted.Source].Position.String():
		return fault.Config("the job is not halted at a statement, so there is none to skip", "run `binsync resume` without --skip-ddl")
	}
	e, err := f.newEdit(ctx, progress.Halted, progress, true)
	if err != nil {
		return err
	}
	if err := e.interpret(ctx); err != nil {
		return err
	}
	plan, err := e.settle(ctx)
	if err != nil {
		return err
	}
	var changed []*router.Table
	for _, n := range e.entries {
		if n.gone || !n.synced() {
			continue
		}
		t := plan.ByID(n.ID)
		if n.touched() || t.Rule != n.Rule {
			changed = append(changed, t)
		}
		if t.Rule != n.Rule && n.ID == n.was.ID || n.altersAny(t.Needs()) {
			n.Stale = checkpoint.RowsMissing
			markDependents(t, func(id string) { e.byID(id).Stale = checkpoint.RowsMissing })
		}
	}
	if err := f.agree(ctx, changed); err != nil {
		return err
	}
	progress.Change = &checkpoint.Change{Statement: e.text(), Handovers: e.handovers(plan)}
	progress.Tables = e.tables(plan)
	// One transaction can hold several statements that halt.
	progress.Skipped = slices.DeleteFunc(progress.Skipped, func(s *checkpoint.Statement) bool { return s.After != progress.Halted.After })
	progress.Skipped, progress.Halted = append(progress.Skipped, progress.Halted), nil
	return nil
}

func (e *edit) byID(id string) *entry {
	return e.entries[slices.IndexFunc(e.entries, func(n *entry) bool { return n.ID == id && !n.gone })]
}

// altersAny reports whether one of these columns of the new definition has another type or other values than before.
func (n *entry) altersAny(columns []int) bool {
	return slices.ContainsFunc(columns, func(at int) bool {
		column := n.Input.Def.Columns[at]
		from := n.was.Def.ColumnIndex(column.Name)
		if n.change != nil {
			from = n.change.Predecessors()[at]
		}
		return from < 0 || !n.was.Def.Columns[from].SameType(column) || n.was.Def.Columns[from].Collation != column.Collation
	})
}

// skipWork gives up the statements that a target refused.
func (f *Follower) skipWork(ctx context.Context, progress *checkpoint.Progress) error {
	plan, err := router.Build(f.Config, progress.Inputs())
	if err != nil {
		return err
	}
	var changed []*router.Table
	for _, p := range progress.Change.Placements {
		if t := plan.ByID(p.Table); t != nil && !slices.Contains(changed, t) {
			changed = append(changed, t)
		}
	}
	if err := f.agree(ctx, changed); err != nil {
		return err
	}
	progress.Change.Placements = nil
	return nil
}

// agree checks that each node of the tables can hold their rows.
func (f *Follower) agree(ctx context.Context, tables []*router.Table) error {
	var problems []error
	for _, t := range tables {
		for _, p := range t.Placements {
			for _, node := range p.Nodes {
				target := f.Config.Targets[node.Target]
				live, err := schema.Load(ctx, f.Targets[node.Target], node.Name)
				if err != nil {
					return target.Endpoint.Explain(err)
				}
				if len(live) == 0 {
					err = errors.New("it does not exist")
				} else {
					_, err = schema.Adapt(p.Def, live[0])
				}
				for _, misfit := range fault.List(err) {
					problems = append(problems, fault.Halt(
						fmt.Sprintf("table %s on target %s does not agree with the source yet: %s", node.Name, target.Name, fault.CauseOf(misfit)),
						"make the source's change there, then run `binsync resume --skip-ddl` again"))
				}
			}
		}
	}
	return errors.Join(problems...)
}
