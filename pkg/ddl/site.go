package ddl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// site carries a change to one target. Each step looks at what is there first, so any of them can be repeated.
type site struct {
	change         *checkpoint.Change
	tables         map[string]*checkpoint.Table
	name, database string
	server         mysqlconn.Server
	conn           *sql.Conn
	owners         applier.Owners
	unfit          func(table string, reason error)
}

// move is one node before and after the change.
type move struct {
	*checkpoint.Placement
	from, to checkpoint.Node
	steps    schema.Alteration
}

func (s *site) table(node checkpoint.Node) schema.Name {
	return schema.Name{DB: s.database, Table: node.Table}
}

func (s *site) carry(ctx context.Context) error {
	var moves []*move
	for _, p := range s.change.Placements {
		for i, to := range p.To {
			if to.Target == s.name && s.tables[p.Table] != nil {
				moves = append(moves, &move{Placement: p, from: p.From[i], to: to})
			}
		}
	}
	if err := s.rename(ctx, moves); err != nil {
		return err
	}
	// A foreign key may go only before its columns change, and come only after its parent's have.
	for _, phase := range []func(context.Context, *move) error{s.release, s.alter, s.constrain} {
		for _, m := range moves {
			if err := phase(ctx, m); err != nil {
				return err
			}
		}
	}
	_, err := s.conn.ExecContext(ctx, "COMMIT") // a read begins a transaction on this connection
	return err
}

func (s *site) rename(ctx context.Context, moves []*move) error {
	for _, node := range s.change.Drop {
		if node.Target == s.name {
			if err := s.exec(ctx, "DROP TABLE IF EXISTS "+s.table(node).SQL()); err != nil {
				return err
			}
		}
	}
	var renames []string
	for _, m := range moves {
		if m.from.Table == m.to.Table || s.server.LowerCaseNames && strings.EqualFold(m.from.Table, m.to.Table) {
			continue
		}
		from, to := s.table(m.from), s.table(m.to)
		found, err := schema.Load(ctx, s.conn, from, to)
		switch {
		case err != nil:
			return err
		case len(found) == 2:
			return fault.Halt(fmt.Sprintf("on target %s, table %s is in the way of %s: %s", s.name, to, from, s.change.Statement),
				"drop or rename it, then run `binsync resume`")
		case len(found) == 1 && found[0].Name == from:
			renames = append(renames, from.SQL()+" TO "+to.SQL())
		}
	}
	// The new names are the job's before they hold rows, or a restart in between would refuse them.
	for _, handover := range s.change.Handovers {
		var names []string
		for _, node := range handover.Nodes {
			if node.Target == s.name {
				names = append(names, node.Table)
			}
		}
		if err := s.owners.HandOver(ctx, handover.From, handover.To, names); err != nil {
			return err
		}
	}
	if len(renames) == 0 {
		return nil
	}
	return s.exec(ctx, "RENAME TABLE "+strings.Join(renames, ", "))
}

// release empties the node if it is to be emptied, works out its statements and runs the first.
func (s *site) release(ctx context.Context, m *move) error {
	name, change, copied := s.table(m.to), m.Change, !s.tables[m.Table].Provisioned
	if copied {
		owned, created, err := s.owners.Has(ctx, name.Table)
		if err != nil || !owned {
			return err
		}
		if created {
			return s.exec(ctx, "DROP TABLE IF EXISTS "+name.SQL())
		}
		// The operator made this table, so it is altered. Without rows, columns can be matched by name.
		change = schema.Change{Before: m.Before, After: m.After}
	}
	live, err := schema.Load(ctx, s.conn, name)
	if err != nil || len(live) == 0 {
		return err // Provision reports a missing table
	}
	if copied || m.Truncate {
		if err := s.exec(ctx, "TRUNCATE TABLE "+name.SQL()); err != nil {
			return err
		}
	}
	options := func(node checkpoint.Node) schema.CreateOptions {
		return schema.CreateOptions{Name: name, Server: s.server, ForeignKeys: node.ForeignKeys, Suffix: node.Suffix}
	}
	if m.steps, err = change.On(live[0], options(m.from), options(m.to)); err != nil {
		// A table of the operator's may hold what the server lacks in a way of its own.
		if change.Before.Create == change.After.Create {
			return nil
		}
		return s.refused(err)
	}
	if m.steps.KeepsEmptied {
		s.giveUp(m, errors.New("its partitions may hold other rows than the source's"))
	}
	return s.exec(ctx, m.steps.Release)
}

// aboutRows lists the errors of an ALTER that would pass on an empty table. The rows of a target can be newer than
// the statement, and a source that is not strict changes values that do not fit.
var aboutRows = []uint16{
	protocol.ER_DUP_ENTRY, protocol.ER_DUP_KEY, protocol.ER_DUP_UNIQUE, protocol.ER_INVALID_USE_OF_NULL, protocol.ER_BAD_NULL_ERROR,
	protocol.ER_WARN_NULL_TO_NOTNULL, protocol.ER_WARN_DATA_OUT_OF_RANGE, protocol.WARN_DATA_TRUNCATED, protocol.ER_DATA_TOO_LONG,
	protocol.ER_TRUNCATED_WRONG_VALUE, protocol.ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, protocol.ER_NO_PARTITION_FOR_GIVEN_VALUE,
	3819, 4025, // a CHECK, in MySQL and in MariaDB
}

func (s *site) alter(ctx context.Context, m *move) error {
	for _, statement := range []string{m.steps.Alter, m.steps.Partitions} {
		err := s.run(ctx, statement)
		if slices.Contains(aboutRows, mysqlconn.Code(err)) && s.tables[m.Table].Provisioned {
			s.giveUp(m, err)
			return nil
		}
		if err != nil {
			return s.explain(statement, err)
		}
	}
	return nil
}

func (s *site) giveUp(m *move, reason error) {
	s.unfit(m.Table, reason)
	m.steps = schema.Alteration{}
}

func (s *site) constrain(ctx context.Context, m *move) error { return s.exec(ctx, m.steps.Constrain) }

func (s *site) exec(ctx context.Context, statement string) error {
	return s.explain(statement, s.run(ctx, statement))
}

func (s *site) run(ctx context.Context, statement string) error {
	if statement == "" {
		return nil
	}
	pausepoint.At("before-ddl-" + s.name)
	_, err := s.conn.ExecContext(ctx, statement)
	pausepoint.At("after-ddl-" + s.name)
	return err
}

func (s *site) explain(statement string, err error) error {
	if applier.Rejected(err) {
		return s.refused(fmt.Errorf("%w, in %.500s", err, statement))
	}
	return err
}

func (s *site) refused(err error) error {
	return fault.Halt(fmt.Sprintf("target %s cannot follow %q: %s", s.name, s.change.Statement, fault.CauseOf(err)),
		"remove the cause and run `binsync resume`; or make the change on the targets yourself and run `binsync resume --skip-ddl`")
}
