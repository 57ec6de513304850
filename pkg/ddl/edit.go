package ddl

import (
	"context"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// edit is one statement on its way through the job's tables.
type edit struct {
	*Follower
	statement *checkpoint.Statement
	mode      sqlscan.Mode
	scanned   sqlscan.Statement
	unclear   bool
	source    sourceTraits
	matcher   *router.Matcher
	jobID     string
	// skipping means that the operator has dealt with the targets, so that nothing halts.
	skipping bool

	entries []*entry
	// wanted lists the tables that join the job, as the source has them now.
	wanted []router.Origin
}

// entry is a table of the job, as the statement leaves it.
type entry struct {
	checkpoint.Table
	// was is the table before the statement; its Def is nil for a new one.
	was router.Input
	// change relates the columns of was and Input, if the statement could be replayed.
	change *schema.Change
	// ahead means that the definition is from after the statement already.
	ahead bool

	reread   bool   // take the source's present definition, and skip the log up to now
	whyCopy  string // if not empty, copy the table again
	truncate bool
	gone     bool
	replaces bool // it is gone because it took the name of another table of the job
}

func (n *entry) synced() bool { return n.Rule != "" }

func (n *entry) touched() bool {
	return n.Input.Def != n.was.Def || n.change != nil || n.reread || n.whyCopy != "" || n.truncate || n.gone
}

func (f *Follower) newEdit(ctx context.Context, s *checkpoint.Statement, progress *checkpoint.Progress, skipping bool) (*edit, error) {
	e := &edit{Follower: f, statement: s, matcher: router.NewMatcher(f.Config), jobID: progress.Ledger.JobID, skipping: skipping}
	var err error
	if e.source, err = f.traits(ctx, s.Source); err != nil {
		return nil, err
	}
	e.mode = sqlscan.ModeOf(s.Logged.SQLMode, s.Logged.ClientCollation)
	e.mode.MariaDB = e.source.MariaDB
	e.scanned, err = sqlscan.Scan(s.Logged.SQL, s.Logged.Database, e.mode)
	e.unclear = err != nil
	for _, t := range progress.Tables {
		e.entries = append(e.entries, &entry{Table: *t, was: t.Input, ahead: slices.Contains(s.Ahead, t.ID)})
	}
	return e, nil
}

func (e *edit) origin(name schema.Name) router.Origin {
	return router.Origin{Source: e.statement.Source, Name: e.source.normalize(name)}
}

// find returns the table that had this name before the statement, or nil.
func (e *edit) find(name schema.Name) *entry {
	origin := e.origin(name)
	for _, n := range e.entries {
		if slices.ContainsFunc(n.was.Origins, func(o router.Origin) bool { return o.Source == origin.Source && e.origin(o.Name) == origin }) {
			return n
		}
	}
	return nil
}

// current is find, without the tables to which the statement no longer applies.
func (e *edit) current(name schema.Name) *entry {
	if n := e.find(name); n != nil && !n.ahead {
		return n
	}
	return nil
}

func (e *edit) covers(name schema.Name) bool {
	return e.matcher.Entry(e.origin(name), e.source.LowerCaseNames) != nil
}

// isParent reports whether a table of the job cascades from this name, which it can while no table has it.
func (e *edit) isParent(name schema.Name) bool {
	origin := e.origin(name)
	return slices.ContainsFunc(e.entries, func(n *entry) bool { return n.was.CascadesFrom(origin) })
}

func (e *edit) changed() bool {
	return len(e.wanted) > 0 || slices.ContainsFunc(e.entries, (*entry).touched)
}

func (e *edit) changedSynced() bool {
	return slices.ContainsFunc(e.wanted, func(o router.Origin) bool { return e.covers(o.Name) }) ||
		slices.ContainsFunc(e.entries, func(n *entry) bool { return n.synced() && n.touched() })
}

// refuse halts unless the operator has already dealt with the statement.
func (e *edit) refuse(cause, remedy string) error {
	if e.skipping {
		return nil
	}
	return e.halt(cause, remedy)
}

// interpret marks what the statement does to each table.
func (e *edit) interpret(ctx context.Context) error {
	const verify = "run `binsync resume --skip-ddl` and then `binsync verify --repair`"
	if e.unclear {
		return e.refuse("cannot tell which tables this statement changes", verify)
	}
	switch s := e.scanned; s.Verb {
	case sqlscan.DML:
		if len(s.Writes) == 0 {
			return e.refuse("a session that logs statements and not rows called a function that writes", "make every session use binlog_format=ROW, "+verify)
		}
		return e.each(s.Writes, e.written)
	case sqlscan.CreateTable:
		if e.find(s.Writes[0]) == nil || !s.IfNotExists {
			e.appeared(s.Writes[0])
		}
	case sqlscan.AlterTable:
		if err := e.alter(ctx); err != nil {
			return err
		}
		return e.rename()
	case sqlscan.RenameTable:
		return e.rename()
	case sqlscan.Truncate:
		return e.each(s.Writes, e.truncated)
	case sqlscan.DropTable:
		return e.each(s.Writes, e.dropped)
	case sqlscan.DropDatabase:
		return e.each(e.tablesOf(s.Database), e.dropped)
	case sqlscan.Other:
	}
	return nil
}

func (e *edit) each(names []schema.Name, visit func(*entry) error) error {
	for _, name := range names {
		if n := e.current(name); n != nil {
			if err := visit(n); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *edit) tablesOf(database string) (names []schema.Name) {
	for _, n := range e.entries {
		for _, o := range n.was.Origins {
			if o.Source == e.statement.Source && e.origin(o.Name).Name.DB == e.origin(schema.Name{DB: database}).Name.DB {
				names = append(names, o.Name)
			}
		}
	}
	return names
}

// appeared deals with a name that now belongs to a table about which the log says too little.
func (e *edit) appeared(name schema.Name) {
	n := e.find(name)
	switch {
	case n == nil && (e.covers(name) || e.isParent(name)):
		e.wanted = append(e.wanted, e.origin(name))
	case n != nil && !n.ahead:
		n.readAgain("another table took its name")
	}
}

func (n *entry) readAgain(why string) { n.reread, n.whyCopy = true, why }

func (e *edit) written(n *entry) error {
	n.readAgain("a write to it was logged as a statement")
	return e.refuse("table "+n.ID+" was changed by a session that logs statements and not rows",
		"make every session use binlog_format=ROW, then run `binsync recopy "+n.ID+"`")
}

func (e *edit) truncated(n *entry) error {
	if n.truncate = true; len(n.was.Origins) > 1 {
		n.whyCopy = "one of the tables that it is made of was truncated"
	}
	return nil
}

func (e *edit) dropped(n *entry) error {
	// A table that is only watched may have been made again by now.
	if n.gone = n.synced() && len(n.was.Origins) == 1; !n.gone {
		n.readAgain("one of the tables that it is made of was dropped")
	}
	if !n.synced() {
		return nil
	}
	return e.refuse(fmt.Sprintf("table %s was dropped on the source, and binsync drops no table of a target", n.ID),
		leave+"; or, if the source has it again, run `binsync recopy "+n.ID+"`")
}

const leave = "drop or keep the target tables as you see fit, then run `binsync resume --skip-ddl` to go on without the table, " +
	"and take it out of the config if it is named there"
