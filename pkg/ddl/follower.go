// Package ddl follows a source's schema changes. Migrate works out, without touching a table of the job, what a
// logged statement means for the definitions and for the targets. That is checkpointed, and Carry then does it, so
// recovering from a crash is the same as not having one.
package ddl

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// Follower follows the schema changes of one job.
type Follower struct {
	Config *config.Config
	// Sources and Targets are in the config's order.
	Sources, Targets []*sql.DB
	// Visible returns a visible position of each source.
	Visible func(context.Context) ([]binlog.Position, error)
	Logger  *slog.Logger
}

// Migrate implements engine.Migrator.
func (f *Follower) Migrate(ctx context.Context, s *checkpoint.Statement, progress *checkpoint.Progress) (*checkpoint.Migration, error) {
	e, err := f.newEdit(ctx, s, progress, false)
	if err != nil {
		return nil, err
	}
	if err := e.interpret(ctx); err != nil || !e.changed() {
		return nil, err
	}
	if f.Config.DDL == config.DDLHalt && e.changedSynced() {
		return nil, e.halt("the config says `ddl: halt`", "make the change on the targets and run `binsync resume --skip-ddl`; or set `ddl: follow` and restart")
	}
	plan, err := e.settle(ctx)
	if err != nil {
		return nil, err
	}
	change, err := e.work(plan)
	if err != nil {
		return nil, err
	}
	f.Logger.Info("following a schema change", "source", f.Config.Sources[s.Source].Name, "statement", e.text())
	return &checkpoint.Migration{Tables: e.tables(plan), Change: change}, nil
}

const longestQuote = 500

// text is the statement for a message.
func (e *edit) text() string {
	text := []rune(strings.Join(strings.Fields(e.mode.Decode(string(e.statement.Logged.SQL))), " "))
	if len(text) > longestQuote {
		return string(text[:longestQuote]) + "…"
	}
	return string(text)
}

func (e *edit) halt(cause, remedy string) error {
	return fault.Halt(fmt.Sprintf("source %s after position %s: %s: %s", e.Config.Sources[e.statement.Source].Name, e.statement.After, cause, e.text()), remedy)
}

// explain turns the faults that a changed table causes into one halt, whatever their own exit code.
func (e *edit) explain(err error, choice string) error {
	var causes, remedies []string
	for _, one := range fault.List(err) {
		problem, ok := fault.As(one)
		if !ok {
			return err
		}
		causes, remedies = append(causes, problem.Cause), append(remedies, problem.Remedy)
	}
	if err == nil {
		return nil
	}
	return e.halt(strings.Join(causes, "; "), strings.Join(append(remedies, choice), "; "))
}

func (f *Follower) traits(ctx context.Context, source int) (traits sourceTraits, err error) {
	db := f.Sources[source]
	defer func() { err = f.Config.Sources[source].Endpoint.Explain(err) }()
	if traits.Server, err = mysqlconn.Inspect(ctx, db); err != nil {
		return traits, err
	}
	if traits.collations, err = schema.LoadCollations(ctx, db); err != nil {
		return traits, err
	}
	err = db.QueryRowContext(ctx, "SELECT @@GLOBAL.explicit_defaults_for_timestamp").Scan(&traits.explicitTimestamps)
	return traits, err
}
