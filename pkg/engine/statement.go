package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// ErrReplan means that a schema change was checkpointed, and needs a new plan and engine.
var ErrReplan = errors.New("the schema changed")

// Migrator works out what logged statements mean for the job.
type Migrator interface {
	// Migrate is called with everything before the statement applied and checkpointed. It returns nil if the
	// statement changes nothing. It leaves progress and the targets as they are.
	Migrate(context.Context, *checkpoint.Statement, *checkpoint.Progress) (*checkpoint.Migration, error)
}

// Statement implements binlog.Handler.
func (f *feed) Statement(s *binlog.Statement) error {
	e := f.engine
	if !f.concernedBy(s) {
		return nil
	}
	if e.Migrator == nil {
		return fault.Halt(fmt.Sprintf("source %s after position %s: this statement changes a table without row events: %.200q",
			e.Progress.Sources[f.index].Name, f.log.Position(), s.SQL), "run `binsync recopy`")
	}
	if err := e.flush(); err != nil {
		return err
	}
	statement := &checkpoint.Statement{Source: f.index, After: e.Progress.Sources[f.index].Position.String(), Logged: *s}
	statement.Logged.SQL = slices.Clone(s.SQL)
	if slices.ContainsFunc(e.Progress.Skipped, statement.Is) {
		return nil
	}
	for _, t := range e.outstanding {
		if t.saved.Since != nil && f.log.Within(t.saved.Since[f.index]) {
			statement.Ahead = append(statement.Ahead, t.ID)
		}
	}
	if err := e.save(); err != nil {
		return err
	}
	var err error
	e.migration, err = e.Migrator.Migrate(e.stop, statement, e.Progress)
	if _, halted := fault.As(err); halted {
		e.Progress.Halted, e.unsaved = statement, true
	}
	return err
}

// concernedBy is the quick test that keeps other tables' statements from ending windows. It errs towards yes.
func (f *feed) concernedBy(s *binlog.Statement) bool {
	mode := sqlscan.ModeOf(s.SQLMode, s.ClientCollation)
	return slices.ContainsFunc([]bool{false, true}, func(mariaDB bool) bool {
		mode.MariaDB = mariaDB
		scanned, err := sqlscan.Scan(s.SQL, s.Database, mode)
		if err != nil {
			text := strings.ToLower(mode.Decode(string(s.SQL)))
			return f.hasTable(func(name schema.Name) bool { return strings.Contains(text, strings.ToLower(name.Table)) })
		}
		if database := scanned.Database + scanned.Routine.DB; database != "" {
			return f.hasTable(func(name schema.Name) bool { return strings.EqualFold(name.DB, database) })
		}
		adds := scanned.Verb == sqlscan.CreateTable || len(scanned.Renames) > 0 || scanned.Alter.Physical
		return slices.ContainsFunc(scanned.Writes, func(name schema.Name) bool { return f.find(name) != nil || adds && f.wouldRead(name) })
	})
}

// wouldRead reports whether the job would sync or watch a new table of this name.
func (f *feed) wouldRead(name schema.Name) bool {
	e, origin := f.engine, f.origin(name)
	return e.Covers != nil && e.Covers(origin) || slices.ContainsFunc(e.Plan.Tables, func(t *router.Table) bool { return t.CascadesFrom(origin) })
}

func (f *feed) hasTable(matches func(schema.Name) bool) bool {
	return slices.ContainsFunc(f.engine.Plan.Tables, func(t *router.Table) bool {
		return slices.ContainsFunc(t.Origins, func(o router.Origin) bool { return o.Source == f.index && matches(o.Name) })
	})
}

// replan saves a migration together with the position after its statement. Nothing else has happened since the
// checkpoint before it.
func (e *Engine) replan() error {
	e.mu.Lock()
	next := *e.Progress
	next.Sources = slices.Clone(next.Sources)
	e.mu.Unlock()
	for _, f := range e.feeds {
		if f.moved {
			next.Sources[f.index].Position = f.log.Position()
		}
	}
	next.Tables, next.Change, next.Halted = e.migration.Tables, e.migration.Change, nil
	e.unsaved = false
	if err := e.Store.Save(&next); err != nil {
		return err
	}
	return ErrReplan
}

// admitAwaited brings in the tables that a restart found and the log did not explain, such as those that a new grant shows.
func (e *Engine) admitAwaited() error {
	awaited := e.Progress.Awaited
	if awaited == nil || !e.reached(awaited.By) {
		return nil
	}
	for _, origin := range awaited.Origins {
		if e.Plan.Find(origin) != nil {
			continue
		}
		if err := e.feeds[origin.Source].Statement(&binlog.Statement{SQL: []byte("CREATE TABLE IF NOT EXISTS " + origin.Name.SQL())}); err != nil {
			return err
		}
		if e.migration != nil {
			return e.replan()
		}
	}
	e.Progress.Awaited, e.unsaved = nil, true
	return nil
}
