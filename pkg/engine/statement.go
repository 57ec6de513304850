package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// ErrReplan means that a schema change was carried and checkpointed, and needs a new plan and engine.
var ErrReplan = errors.New("the schema changed")

// SchemaChange is a logged statement that concerns the job.
type SchemaChange struct {
	Source    int
	Statement *binlog.Statement
	Scanned   sqlscan.Statement
	// Tables lists the plan's tables that it touches. There are none if it only adds a table that
	// the config covers.
	Tables []*router.Table
}

// Migrator carries schema changes to the targets.
type Migrator interface {
	// Migrate is called with everything before the change applied and checkpointed, and again if
	// a crash comes before the next checkpoint. It returns the tables as they are after the change.
	Migrate(ctx context.Context, change SchemaChange, tables []*checkpoint.Table) ([]*checkpoint.Table, error)
}

// Statement implements binlog.Handler.
func (f *feed) Statement(s *binlog.Statement) error {
	e := f.engine
	scanned, err := sqlscan.Scan(s.SQL, s.Database, sqlscan.ModeOf(s.SQLMode, s.ClientCollation))
	if err != nil {
		return f.haltAt(s, "cannot tell which tables this statement changes", "run `binsync recopy`")
	}
	change, concerns := f.concern(s, scanned)
	switch {
	case !concerns:
		return nil
	case scanned.Verb == sqlscan.DML:
		id := change.Tables[0].ID
		return f.haltAt(s, fmt.Sprintf("table %s was changed by a session that logs statements and not rows", id),
			"make every session use binlog_format=ROW, then run `binsync recopy "+id+"`")
	case e.Migrator == nil && len(change.Tables) == 0:
		return f.haltAt(s, "a table that the config covers has appeared", "restart the daemon to add it")
	case e.Migrator == nil:
		id := change.Tables[0].ID
		return f.haltAt(s, "the definition of table "+id+" changed", "run `binsync recopy "+id+"`")
	}
	if err := e.flush(); err != nil {
		return err
	}
	if err := e.save(); err != nil {
		return err
	}
	e.stopIndexing()
	tables, err := e.Migrator.Migrate(e.stop, change, e.Progress.Tables)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.Progress.Tables, e.replan = tables, true
	return nil
}

func (f *feed) concern(s *binlog.Statement, scanned sqlscan.Statement) (change SchemaChange, concerns bool) {
	e := f.engine
	change = SchemaChange{Source: f.index, Statement: s, Scanned: scanned}
	names := scanned.Writes
	if scanned.Verb == sqlscan.DropDatabase {
		for _, t := range e.Plan.Tables {
			for _, origin := range t.Origins {
				if origin.Source == f.index && origin.Name.DB == scanned.Database {
					names = append(names, origin.Name)
				}
			}
		}
	}
	for _, name := range names {
		if t := f.find(name); t != nil && !slices.Contains(change.Tables, t.Table) {
			change.Tables = append(change.Tables, t.Table)
		}
		adds := scanned.Verb == sqlscan.CreateTable || scanned.Verb == sqlscan.RenameTable || scanned.Verb == sqlscan.AlterTable
		concerns = concerns || adds && e.Plan.Find(f.origin(name)) == nil && e.Covers != nil && e.Covers(f.origin(name))
	}
	return change, scanned.Verb != sqlscan.Other && (concerns || len(change.Tables) > 0)
}

func (f *feed) haltAt(s *binlog.Statement, cause, remedy string) error {
	source := f.engine.Progress.Sources[f.index].Name
	return fault.Halt(fmt.Sprintf("source %s after position %s: %s: %.200q", source, f.log.Position(), cause, s.SQL), remedy)
}
