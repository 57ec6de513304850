package ddl

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

func (e *edit) alter(ctx context.Context) error {
	details := e.scanned.Alter
	if details.Physical {
		// The other table gains or loses rows, and in MariaDB may come or cease to be.
		for _, name := range e.scanned.Writes {
			e.appeared(name)
			if n := e.current(name); n != nil {
				n.readAgain("rows were moved without row events")
			}
		}
		return nil
	}
	n := e.current(e.scanned.Writes[0])
	if n == nil {
		return nil
	}
	if len(n.was.Origins) > 1 {
		n.readAgain("it is made of several tables, which changed one by one")
		return nil
	}
	change, err := e.replay(ctx, n.was.Def)
	if errors.Is(err, errNoReplay) {
		n.readAgain(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if n.whyCopy = whyCopy(change, string(e.statement.Logged.SQL)); details.MovesRows {
		n.whyCopy = "rows came or went without row events"
	}
	const padCharToFullLength = 1 << 31
	if e.statement.Logged.SQLMode&padCharToFullLength != 0 && !change.After.SameShape(change.Before) {
		n.whyCopy = "the statement's sql_mode may have padded converted values"
	}
	if change.After.Create == change.Before.Create && len(change.Emptied)+len(change.Dropped) == 0 && !change.ReusesNames() {
		return nil
	}
	n.change, n.Input.Def = change, change.After
	for _, key := range change.After.ForeignKeys {
		if key.Cascades() && e.find(key.Parent) == nil {
			e.wanted = append(e.wanted, e.origin(key.Parent))
		}
	}
	return e.tellChildren(n, n.was.Def.Name, change.Renamed)
}

// tellChildren updates the foreign keys that refer to a table.
func (e *edit) tellChildren(parent *entry, name schema.Name, renames map[string]string) error {
	refersToParent := func(key schema.ForeignKey) bool { return key.Parent == parent.was.Def.Name }
	for _, n := range e.entries {
		// A replay has renamed the columns in a table's references to itself.
		if n.ahead || n.was.Origins[0].Source != e.statement.Source || n == parent && renames != nil {
			continue
		}
		// In a swap, a reference that has just been given this name is to another table.
		if !slices.ContainsFunc(n.was.Def.ForeignKeys, refersToParent) && n != parent {
			continue
		}
		def, err := n.Input.Def.WithParent(parent.was.Def.Name, name, renames)
		if err != nil {
			return err
		}
		n.Input.Def = def
	}
	return nil
}

// replay runs the statement on the target that is most like its source.
func (e *edit) replay(ctx context.Context, def *schema.Table) (*schema.Change, error) {
	r := replay{sql: string(e.statement.Logged.SQL), sqlMode: e.statement.Logged.SQLMode, mode: e.mode, scanned: e.scanned, source: e.source}
	chosen := -1
	for i, db := range e.Targets {
		server, err := mysqlconn.Inspect(ctx, db)
		if err != nil {
			return nil, e.Config.Targets[i].Endpoint.Explain(err)
		}
		const series = 100
		if server.MariaDB == e.source.MariaDB && server.Number/series >= e.source.Number/series && (chosen < 0 || server.Number < r.target.Number) {
			chosen, r.target = i, server
		}
	}
	if chosen < 0 {
		return nil, fmt.Errorf("%w: none is of the source's kind and as new", errNoReplay)
	}
	endpoint := e.Config.Targets[chosen].Endpoint
	conn, err := e.Targets[chosen].Conn(ctx)
	if err != nil {
		return nil, endpoint.Explain(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }() // keeps the spoilt session out of the pool

	// Each attempt has its own name, so a stale daemon cannot alter this one's table.
	prefix := fmt.Sprintf("_binsync_scratch_%08x_", crc32.ChecksumIEEE([]byte(e.jobID)))
	r.scratch = schema.Name{DB: endpoint.Database, Table: prefix + strings.ToLower(rand.Text()[:8])}
	tables, err := schema.List(ctx, conn, endpoint.Database)
	for _, table := range tables {
		if strings.HasPrefix(table, prefix) && err == nil {
			_, err = conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+schema.Name{DB: endpoint.Database, Table: table}.SQL())
		}
	}
	if err != nil {
		return nil, endpoint.Explain(err)
	}
	return r.run(ctx, conn, def)
}
