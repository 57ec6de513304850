package cutover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

// checkReverse makes the reverse plan, and checks that every row it can meet fits its old table.
func (a *Assessment) checkReverse(ctx context.Context) error {
	actual, err := a.new.definitions(ctx)
	if err != nil {
		return err
	}
	old, err := a.old.definitions(ctx)
	if err != nil {
		return err
	}
	reverse := NewReverse(a.cfg, &a.Layout)
	a.Inputs, err = reverse.inputs(a.plan, func(node *router.Node) *schema.Table {
		if def := actual[Table{a.cfg.Targets[node.Target].Name, node.Name}]; def != nil {
			return def
		}
		return node.Def // as it will be created
	}, slices.ContainsFunc(a.checked.Targets, func(s mysqlconn.Server) bool { return s.LowerCaseNames }))
	var plan *router.Plan
	if err == nil {
		plan, err = reverse.Plan(a.plan, a.Inputs)
	}
	if err != nil {
		a.noRollback = append(a.noRollback, err)
		return nil
	}
	for _, t := range plan.Tables {
		a.irreversible(t.ID, refresh.CanCheckCollisions(t))
	}
	for _, node := range plan.Nodes {
		id := node.Placement.Table.ID
		table, _ := reverse.oldTable(node, a.Layout.Fenced)
		if old[table] == nil {
			return fmt.Errorf("table %s is gone", table)
		}
		def, err := schema.Adapt(node.Def, old[table])
		if err != nil {
			a.irreversible(id, err)
		} else if len(a.plan.ByID(id).Origins) > 1 {
			if err := a.sampleOldRule(ctx, node, table, def); err != nil {
				return err
			}
		}
	}
	a.noteExtraColumns(plan)
	return nil
}

func (a *Assessment) irreversible(id string, problems error) {
	for _, problem := range fault.List(problems) {
		a.noRollback = append(a.noRollback, fault.Halt(fmt.Sprintf("the rows of %s cannot go back: %s", id, fault.CauseOf(problem)), orOneWay))
	}
}

func (a *Assessment) noteExtraColumns(reverse *router.Plan) {
	for _, t := range reverse.Tables {
		for _, p := range t.Placements {
			for _, c := range p.Spec.Columns {
				if c.Drop {
					a.Notes = append(a.Notes, fmt.Sprintf("the old table %s has no column %s, so a rollback does not keep what is written there", t.ID, c.Name))
				}
			}
		}
	}
}

// sampleOldRule checks that a rule of cutover.old_rules would put some of a table's rows where they are.
func (a *Assessment) sampleOldRule(ctx context.Context, node *router.Node, table Table, def *schema.Table) error {
	const sampleRows, sampleBytes = 1000, 4 << 20
	p := node.Placement
	if len(p.Table.Joins) > 0 {
		return nil // its place is its parent's, whose rule is sampled
	}
	reader := snapshot.NewReader(a.old.byName[table.Server].Endpoint)
	defer reader.Close()
	var page snapshot.Rows
	if err := reader.Read(ctx, snapshot.Query{Table: table.Name, Def: def, Limit: sampleRows, MaxBytes: sampleBytes}, &page); err != nil {
		return err
	}
	var stored []schema.Value
	values := make([]schema.Value, len(p.Table.Def.Columns))
	for _, row := range page.Rows {
		stored = row.Split(stored)
		for c := range values {
			if at := p.Column(c); at >= 0 {
				values[c] = stored[at]
			}
		}
		if nodes, _, err := window.Place(p, window.Image{Row: row, Values: values}, new(schema.Row)); err != nil || len(nodes) != 1 || nodes[0] != node {
			a.noRollback = append(a.noRollback, fault.Halt(
				fmt.Sprintf("row (%s) is in %s, which is not where cutover.old_rules places it", def.DescribeKey(schema.Key(nil).Pick(stored, def.Key)), table),
				"correct the rule, or "+orOneWay))
			break
		}
	}
	return nil
}

// definitions reads those of the tables that exist.
func (s *Side) definitions(ctx context.Context) (map[Table]*schema.Table, error) {
	found := map[Table]*schema.Table{}
	var errs []error
	for _, h := range s.hosts {
		defs, err := schema.Load(ctx, h.db, h.tables...)
		errs = append(errs, h.Explain(err))
		for server, reaches := range s.byName {
			for _, def := range defs {
				if reaches == h {
					found[Table{server, def.Name}] = def
				}
			}
		}
	}
	return found, errors.Join(errs...)
}
