package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/catalog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
)

const changeRule = "or stop the daemon, change the config to suit, make the change on the targets, and run `binsync resume --skip-ddl`"

// settle reads the definitions that the statement did not reveal, and returns the plan for after it.
func (e *edit) settle(ctx context.Context) (*router.Plan, error) {
	if err := e.adopt(ctx); err != nil {
		return nil, err
	}
	if err := e.keepsRuleColumns(); err != nil {
		return nil, err
	}
	var inputs []router.Input
	var problems []error
	for _, n := range e.entries {
		if !n.gone {
			inputs = append(inputs, n.Input)
		}
		if n.synced() && n.touched() && !n.gone {
			problems = append(problems, n.Input.Def.Unsupported())
		}
	}
	plan, err := router.Build(e.Config, inputs)
	return plan, e.explain(errors.Join(append(problems, err)...), changeRule)
}

// adopt takes tables as the sources have them now. Their events up to now are skipped, and they are copied.
func (e *edit) adopt(ctx context.Context) error {
	origins := e.wanted
	var known []router.Input
	for _, n := range e.entries {
		// A table that gains an origin is read again as a whole.
		if slices.ContainsFunc(e.wanted, func(o router.Origin) bool { return e.matcher.ID(o, e.source.LowerCaseNames) == n.ID }) && !n.gone {
			n.readAgain("another table became part of it")
		}
		if n.reread {
			origins = append(origins, n.Input.Origins...)
		} else if !n.gone {
			known = append(known, n.Input)
		}
	}
	if len(origins) == 0 {
		return nil
	}
	read := func() ([]router.Input, error) {
		inputs, err := catalog.Read(ctx, e.Config, e.Sources, origins, known)
		return inputs, e.explain(err, "then run `binsync resume`, or exclude the table in the config and restart")
	}
	first, err := read()
	if err != nil {
		return err
	}
	since, err := e.Visible(ctx)
	if err != nil {
		return err
	}
	inputs, err := read()
	if err != nil {
		return err
	}
	if !slices.EqualFunc(first, inputs, func(a, b router.Input) bool {
		return a.Def.Create == b.Def.Create && slices.Equal(a.Origins, b.Origins)
	}) {
		return errors.New("a table changed again while its definition was read")
	}
	for _, n := range e.entries {
		if !n.reread {
			continue
		}
		at := slices.IndexFunc(inputs, func(in router.Input) bool { return in.ID == n.ID })
		if at < 0 {
			if err := e.vanished(n); err != nil {
				return err
			}
			continue
		}
		inputs[at].Formerly = n.Input.Formerly
		n.Input, n.Since, n.change = inputs[at], since, nil
		inputs = slices.Delete(inputs, at, at+1)
	}
	for _, input := range inputs {
		e.entries = append(e.entries, &entry{Table: checkpoint.Table{ID: input.ID, Input: input, Since: since}})
	}
	return nil
}

// vanished deals with a table that was renamed or dropped later in the log. Under a new name that the config covers, it
// will be found again.
func (e *edit) vanished(n *entry) error {
	if n.gone = true; !n.synced() {
		return nil
	}
	return e.refuse("table "+n.ID+" has to be read again after this statement, but the source no longer has it", leave)
}

// keepsRuleColumns halts if rows could belong elsewhere from now on.
func (e *edit) keepsRuleColumns() error {
	if e.skipping {
		return nil
	}
	plan, err := e.planBefore()
	if err != nil {
		return err
	}
	for _, n := range e.entries {
		if n.was.Def == nil || n.gone || !n.touched() {
			continue
		}
		var touched []string
		for _, at := range plan.ByID(n.was.ID).Needs() {
			if name := n.was.Def.Columns[at].Name; n.alters(at) {
				touched = append(touched, name)
			}
		}
		if len(touched) > 0 {
			return e.halt(fmt.Sprintf("a rule needs column %s of table %s, and this statement changes it", strings.Join(touched, ", "), n.was.ID),
				"make the change on the targets and run `binsync resume --skip-ddl`, which checks every row's place again; "+
					"if the rule must name another column, stop the daemon and change the config first")
		}
	}
	return nil
}

// alters reports whether a column loses its name, type or values.
func (n *entry) alters(column int) bool {
	old, def := n.was.Def.Columns[column], n.Input.Def
	at := def.ColumnIndex(old.Name)
	return at < 0 || n.change != nil && n.change.Successor(old.Name) != at ||
		!old.SameType(def.Columns[at]) || old.Collation != def.Columns[at].Collation || old.Virtual != def.Columns[at].Virtual
}

// planBefore spells replayed tables as their target did, so that only real changes show as differences.
func (e *edit) planBefore() (*router.Plan, error) {
	var inputs []router.Input
	for _, n := range e.entries {
		if input := n.was; input.Def != nil {
			if n.change != nil {
				input.Def = n.change.Before
			}
			inputs = append(inputs, input)
		}
	}
	return router.Build(e.Config, inputs)
}

// tables returns the progress of each table under the new plan.
func (e *edit) tables(plan *router.Plan) []*checkpoint.Table {
	for _, n := range e.entries {
		if !n.gone && (n.truncate || n.whyCopy != "" || n.change != nil && len(n.change.Emptied) > 0) {
			markDependents(plan.ByID(n.ID), func(id string) { e.byID(id).Stale = max(e.byID(id).Stale, checkpoint.RowsOutdated) })
		}
	}
	var tables []*checkpoint.Table
	for _, n := range e.entries {
		if n.gone {
			continue
		}
		t, saved := plan.ByID(n.ID), &n.Table
		if n.was.Def == nil {
			tables = append(tables, checkpoint.NewTable(t, n.Since))
			continue
		}
		saved.Rule = t.Rule
		n.carryPending()
		if n.whyCopy != "" && n.synced() {
			e.Logger.Warn("copying a table again", "table", n.ID, "because", n.whyCopy)
			saved.Restart()
		}
		tables = append(tables, saved)
	}
	return tables
}

// markDependents finds the looked-up tables whose rows move when rows of t come or go.
func markDependents(t *router.Table, mark func(id string)) {
	for _, dependent := range t.Dependents {
		mark(dependent.Child.ID)
		if dependent.Child != t {
			markDependents(dependent.Child, mark)
		}
	}
}

// carryPending widens the pending matches to all rows if the new definition cannot express one.
func (n *entry) carryPending() {
	lost := func(match checkpoint.Match) bool {
		return slices.ContainsFunc(match.Columns, func(name string) bool { return n.alters(n.was.Def.ColumnIndex(name)) })
	}
	if slices.ContainsFunc(n.Pending.Matches, lost) {
		n.Pending.Matches = []checkpoint.Match{{}}
	}
}
