package ddl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// errNoReplay means that no target can show what a statement did on the source.
var errNoReplay = errors.New("the statement cannot be replayed on a target")

// replay runs one ALTER on an empty copy of its table, which makes a server the parser.
type replay struct {
	sql     string
	sqlMode uint64
	mode    sqlscan.Mode
	scanned sqlscan.Statement
	source  sourceTraits
	target  mysqlconn.Server
	scratch schema.Name
}

// sourceTraits is what decides, beside its text, what a statement does.
type sourceTraits struct {
	mysqlconn.Server
	collations schema.Collations
	// explicitTimestamps is explicit_defaults_for_timestamp.
	explicitTimestamps bool
}

// normalize spells a name as the source stores it.
func (s sourceTraits) normalize(name schema.Name) schema.Name {
	if s.LowerCaseNames {
		return schema.Name{DB: strings.ToLower(name.DB), Table: strings.ToLower(name.Table)}
	}
	return name
}

// parserModes names the bits of sql_mode that change how DDL is read, the same on all servers. Without strictness a
// server accepts all that the source did.
var parserModes = map[uint64]string{
	1 << 0: "REAL_AS_FLOAT", 1 << 1: "PIPES_AS_CONCAT", 1 << 2: "ANSI_QUOTES", 1 << 3: "IGNORE_SPACE", 1 << 6: "NO_UNSIGNED_SUBTRACTION",
	1 << 9: "ORACLE", 1 << 10: "MSSQL", 1 << 12: "MAXDB", 1 << 20: "NO_BACKSLASH_ESCAPES", 1 << 29: "HIGH_NOT_PRECEDENCE",
}

// run returns the table before and after the statement, both as the target prints them. It spoils the session of conn.
func (r *replay) run(ctx context.Context, conn *sql.Conn, def *schema.Table) (*schema.Change, error) {
	disguise := newDisguise(def, r.scratch, !r.target.MariaDB)
	create, err := def.CreateSQL(schema.CreateOptions{Name: r.scratch, Server: r.target, ForeignKeys: def.ForeignKeys})
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errNoReplay, err) //nolint:errorlint // it is no reason to halt
	}
	drop := "DROP TABLE IF EXISTS " + r.scratch.SQL()
	defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), drop) }()
	read := func(statements ...string) (*schema.Table, error) {
		for _, statement := range statements {
			if _, err := conn.ExecContext(ctx, statement); applier.Rejected(err) {
				return nil, fmt.Errorf("%w: %w", errNoReplay, err)
			} else if err != nil {
				return nil, err
			}
		}
		tables, err := schema.Load(ctx, conn, r.scratch)
		if err != nil {
			return nil, err
		}
		if len(tables) == 0 || len(tables[0].UnreadLabels) > 0 {
			return nil, fmt.Errorf("%w: its result cannot be read", errNoReplay)
		}
		return disguise.reveal(tables[0])
	}
	change := &schema.Change{Renamed: r.scanned.Alter.RenamedColumns, Dropped: r.scanned.Alter.DroppedColumns, Emptied: r.scanned.Alter.EmptiedPartitions}
	if change.Before, err = read("SET foreign_key_checks = 0", drop, disguise.hide(create, sqltoken.Mode{}, r.source.normalize)); err != nil {
		return nil, err
	}
	if !change.Before.SameShape(def) {
		return nil, fmt.Errorf("%w: the target cannot hold the table as it is", errNoReplay)
	}
	alter := disguise.hide(r.portable(), r.mode, r.source.normalize)
	if r.target.MariaDB && r.mentions("REFERENCES") {
		alter += ", ALGORITHM = COPY" // in place, it miscounts the names of keys whose parents are missing
	}
	if change.After, err = read(r.session(), alter, "SET NAMES utf8mb4, sql_mode = '"+mysqlconn.SQLMode+"'"); err != nil {
		return nil, err
	}
	return change, r.doubts(change)
}

func (r *replay) session() string {
	modes := []string{"ALLOW_INVALID_DATES"}
	for bit, name := range parserModes {
		if r.sqlMode&bit != 0 {
			modes = append(modes, name)
		}
	}
	set := "SET NAMES " + r.mode.Charset + ", sql_mode = '" + strings.Join(modes, ",") + "'"
	if r.mentions("TIMESTAMP") {
		set += fmt.Sprintf(", explicit_defaults_for_timestamp = %t", r.source.explicitTimestamps)
	}
	return set
}

// portable returns the statement aimed at the scratch table, and made to mean on the target what it meant on the source.
func (r *replay) portable() string {
	text := r.sql
	for _, span := range slices.Backward(r.scanned.Spans) {
		text = text[:span.Start] + " " + r.scratch.SQL() + " " + text[span.Stop:]
	}
	return sqltoken.Replace(sqltoken.Unwrap(text, r.mode), r.mode, func(c *sqltoken.Cursor, previous sqltoken.Token) string {
		ahead := *c
		switch {
		case ahead.AcceptAny("ALGORITHM", "LOCK") && (ahead.Accept("=") || previous.Is(",")) && ahead.AcceptAny("INSTANT", "NOCOPY", "INPLACE", "NONE", "SHARED"):
			option := c.Peek().Text
			*c = ahead
			return option + " = DEFAULT"
		case c.Peek().Is("CHARSET", "CHARACTER"):
			return r.pinCollation(c)
		}
		return ""
	})
}

// pinCollation names the source's default collation after a character set that has none beside it.
func (r *replay) pinCollation(c *sqltoken.Cursor) string {
	ahead := *c
	if !ahead.Accept("CHARSET") && !ahead.Accept("CHARACTER", "SET") {
		return ""
	}
	ahead.Accept("=")
	collation := r.source.collations.Of(strings.Trim(ahead.Name(), `'"`))
	rest := ahead
	rest.SkipTo(",", ")", "COLLATE", "BINARY")
	if !strings.HasPrefix(collation, "utf8mb4") || rest.Peek().Is("COLLATE", "BINARY") || rest.Accept(",", "COLLATE") || rest.Accept(",", "DEFAULT", "COLLATE") {
		return ""
	}
	start := c.Peek().Start
	*c = ahead
	return c.Since(start) + " COLLATE " + collation
}

// doubts rejects a replay whose result the source may not share.
func (r *replay) doubts(change *schema.Change) error {
	const firstWithChecks, firstWithInlineKeys = 80016, 90000
	differs := func(first int) bool { return (r.source.Number < first) != (r.target.Number < first) }
	if differs(firstWithChecks) && r.mentions("CHECK") || differs(firstWithInlineKeys) && r.mentions("REFERENCES") && !r.mentions("FOREIGN") {
		return fmt.Errorf("%w: the source's version ignores a constraint that the target's does not", errNoReplay)
	}
	for i, from := range change.Predecessors() {
		column := change.After.Columns[i]
		isLiteral := strings.HasPrefix(column.Default, "'") && !strings.HasPrefix(column.Default, "'0000")
		switch {
		case !isLiteral || from >= 0 && change.Before.Columns[from].Default == column.Default:
		case column.Kind == schema.Timestamp:
			return fmt.Errorf("%w: the default of %s depends on the source's time zone", errNoReplay, column.Name)
		case strings.Count(column.Default, "?") > strings.Count(r.sql, "?"):
			return fmt.Errorf("%w: the target does not show the default of %s exactly", errNoReplay, column.Name)
		}
	}
	return nil
}

func (r *replay) mentions(keyword string) bool {
	for c := sqltoken.NewCursor(r.sql, r.mode); !c.Done(); {
		if c.Next().Is(keyword) {
			return true
		}
	}
	return false
}
