package cutover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// ErrBusy means that a transaction kept the fence from being set. Part of it may be set.
var ErrBusy = errors.New("an open transaction holds a table")

// Fence renames the tables, with one statement on each server. That waits for open transactions,
// binds every user and outlives the daemon.
func (s *Side) Fence(ctx context.Context) error {
	if s.layout.External {
		return nil
	}
	return s.each(func(h *host) error {
		err := h.define(ctx, fenceSQL(h.tables))
		if code := mysqlconn.Code(err); code == protocol.ER_LOCK_WAIT_TIMEOUT || code == protocol.ER_LOCK_DEADLOCK {
			return ErrBusy
		}
		return err
	})
}

// Lift gives the tables their names back, from whatever state an interrupted Fence or Lift left.
func (s *Side) Lift(ctx context.Context) error {
	if s.layout.External {
		return nil
	}
	return s.each(func(h *host) error {
		if err := h.connect(ctx); err != nil {
			return err
		}
		exists, err := h.look(ctx)
		if err != nil {
			return err
		}
		names := slices.DeleteFunc(slices.Clone(h.tables), func(n schema.Name) bool { return !exists(fenced(n)) })
		if i := slices.IndexFunc(names, exists); i >= 0 {
			return h.retaken(names[i])
		}
		if len(names) == 0 {
			return nil
		}
		return h.define(ctx, liftSQL(names))
	})
}

// Holds halts unless every table is fenced.
func (s *Side) Holds(ctx context.Context) error {
	if s.layout.External {
		return nil
	}
	return s.each(func(h *host) error {
		exists, err := h.look(ctx)
		if err != nil {
			return err
		}
		for _, name := range h.tables {
			switch open, kept := exists(name), exists(fenced(name)); {
			case open && kept:
				return h.retaken(name)
			case open:
				return fault.Halt(fmt.Sprintf("the fence on table %s of %s was lifted, so both sides accept writes", name, h),
					"stop whatever writes there, save what it wrote, run "+fenceSQL([]schema.Name{name})+" and then `binsync resume`")
			case !kept && !s.layout.OneWay:
				return fault.Halt(fmt.Sprintf("the fenced table %s is gone from %s", fenced(name), h),
					"restore it and run `binsync resume`, or run `binsync finish`")
			}
		}
		return nil
	})
}

func (h *host) retaken(name schema.Name) error {
	return fault.Halt(fmt.Sprintf("a new table has taken the name %s on %s while the real one is fenced as %s", name, h, fenced(name).Table),
		"stop whatever created it, save any rows that it holds, drop it and run `binsync resume`")
}

// look returns a function that tells whether a table exists now.
func (h *host) look(ctx context.Context) (func(schema.Name) bool, error) {
	spell, err := h.spelling(ctx)
	if err != nil {
		return nil, err
	}
	found := map[schema.Name]bool{}
	for _, database := range h.databases() {
		tables, err := schema.List(ctx, h.db, database)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			found[spell(schema.Name{DB: database, Table: table})] = true
		}
	}
	return func(name schema.Name) bool { return found[spell(name)] }, nil
}

// spelling returns a function that makes names equal if the server takes them for one.
func (h *host) spelling(ctx context.Context) (func(schema.Name) schema.Name, error) {
	var folds int
	err := h.db.QueryRowContext(ctx, "SELECT @@lower_case_table_names").Scan(&folds)
	return func(name schema.Name) schema.Name {
		if folds != 0 {
			return schema.Name{DB: strings.ToLower(name.DB), Table: strings.ToLower(name.Table)}
		}
		return name
	}, err
}

// AwaitXA waits until the XA transactions that are prepared now have ended. On MySQL 5.7, and on
// any server once its client has left, such a transaction can commit through the fence.
func (s *Side) AwaitXA(ctx context.Context) error {
	const poll = 5 * time.Millisecond
	return s.each(func(h *host) error {
		waiting, err := h.preparedXA(ctx)
		for err == nil && len(waiting) > 0 {
			time.Sleep(poll)
			var still []string
			if still, err = h.preparedXA(ctx); err == nil {
				waiting = slices.DeleteFunc(waiting, func(id string) bool { return !slices.Contains(still, id) })
			}
		}
		if len(waiting) > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fault.Halt(fmt.Sprintf("%s has the prepared XA transaction %q, which could commit through the fence", h, waiting[0]),
				"commit or roll back what XA RECOVER lists there")
		}
		return err
	})
}

func (h *host) preparedXA(ctx context.Context) ([]string, error) {
	rows, err := mysqlconn.Strings(ctx, h.db, "XA RECOVER")
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row[len(row)-1]
	}
	return ids, err
}

// LongTransactions describes those that may hold the fence up, on whichever tables. It finds none
// where the account lacks the PROCESS privilege.
func (s *Side) LongTransactions(ctx context.Context) []string {
	var found []string
	for _, h := range s.hosts {
		// trx_started is in the zone of the server's system, whatever the session's is.
		rows, _ := mysqlconn.Strings(ctx, h.db, `SELECT * FROM (
			SELECT p.id, p.user, TIMESTAMPDIFF(SECOND, t.trx_started, CONVERT_TZ(NOW(), '+00:00', 'SYSTEM')) AS age
			FROM information_schema.innodb_trx t JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
			WHERE p.db IS NULL OR p.db IN (`+strings.Repeat("?, ", len(h.databases()))+`NULL)) AS open_now
			WHERE age >= 1 ORDER BY age DESC LIMIT 5`, arguments(h.databases())...)
		for _, row := range rows {
			found = append(found, fmt.Sprintf("connection %s of user %s on %s has had a transaction open for %s s", row[0], row[1], h.Name, row[2]))
		}
	}
	return found
}

func arguments(values []string) []any {
	all := make([]any, len(values))
	for i, value := range values {
		all[i] = value
	}
	return all
}

// Script is SQL for one server.
type Script struct {
	Server string `json:"server"`
	SQL    string `json:"sql"`
}

func (s *Side) liftScripts() []Script {
	var scripts []Script
	for _, h := range s.hosts {
		scripts = append(scripts, Script{h.String(), liftSQL(h.tables) + ";"})
	}
	return scripts
}
