package rig

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/e2e/proxy"
	"github.com/binsync/binsync/internal/localdb"
)

// DB is one source or target database. Its methods act as root, and end the test on an error.
type DB struct {
	Name     string // in the config
	Database string
	User     string // binsync's account
	Addr     string // where binsync connects
	Server   *localdb.Server
	// Pool selects Database, takes several statements at once, and gives each call a new session.
	Pool *sql.DB

	t testing.TB
}

func newDB(t testing.TB, server *localdb.Server, name, database, user string) *DB {
	t.Helper()
	d := &DB{Name: name, Database: database, User: user, Addr: server.Addr, t: t}
	d.Use(server)
	return d
}

// Use points the test's own connections, not binsync's, at another server that has this database.
func (d *DB) Use(server *localdb.Server) {
	d.t.Helper()
	root := server.Endpoint(d.Database)
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd, cfg.DBName = root.Network, root.Address, root.User, string(root.Password), d.Database
	cfg.MultiStatements, cfg.InterpolateParams = true, true
	cfg.Collation, cfg.Logger = "utf8mb4_general_ci", &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	check(d.t, err)
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(0)
	d.t.Cleanup(func() { _ = pool.Close() })
	d.Server, d.Pool = server, pool
}

// Create creates the database. A source's exists from the start; a target's is left to binsync.
func (d *DB) Create() {
	d.t.Helper()
	d.Admin("CREATE DATABASE IF NOT EXISTS " + quote(d.Database) + " CHARACTER SET utf8mb4")
}

// Exists reports whether the database exists.
func (d *DB) Exists() bool {
	d.t.Helper()
	var n int
	check(d.t, d.Server.DB().QueryRowContext(d.t.Context(),
		"SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", d.Database).Scan(&n))
	return n > 0
}

// Admin runs one statement with no database selected.
func (d *DB) Admin(statement string) {
	d.t.Helper()
	if _, err := d.Server.DB().ExecContext(context.Background(), statement); err != nil {
		d.t.Fatalf("%s: %s: %v", d.Name, statement, err)
	}
}

// Grant gives binsync's account privileges on this database.
func (d *DB) Grant(privileges string) {
	d.t.Helper()
	d.Admin(fmt.Sprintf("GRANT %s ON %s.* TO %s", privileges, quote(d.Database), d.User))
}

// GrantGlobal gives binsync's account privileges on the server.
func (d *DB) GrantGlobal(privileges string) {
	d.t.Helper()
	d.Admin(fmt.Sprintf("GRANT %s ON *.* TO %s", privileges, d.User))
}

// Proxy puts a new proxy between binsync and this database, from the next start.
func (d *DB) Proxy() *proxy.Proxy {
	d.t.Helper()
	p := proxy.New(d.t, d.Server.Addr)
	d.Addr = p.Addr
	return p
}

// Exec runs statements, separated by semicolons, in a new session.
func (d *DB) Exec(statements string, args ...any) {
	d.t.Helper()
	session := d.Session()
	defer session.Close()
	session.Exec(statements, args...)
}

// Rows returns a query's rows in a new session, each with its values joined by "|" and with NULL as "NULL".
func (d *DB) Rows(query string, args ...any) []string {
	d.t.Helper()
	session := d.Session()
	defer session.Close()
	return session.Rows(query, args...)
}

// Value returns a query's only row.
func (d *DB) Value(query string, args ...any) string {
	d.t.Helper()
	rows := d.Rows(query, args...)
	if len(rows) != 1 {
		d.t.Fatalf("%s: %s: got %d rows, want 1", d.Name, query, len(rows))
	}
	return rows[0]
}

// Expect fails the test unless the query returns these rows, in this order.
func (d *DB) Expect(query string, want ...string) {
	d.t.Helper()
	if got := d.Rows(query); !slices.Equal(got, want) {
		d.t.Errorf("%s: %s:\n got %q\nwant %q", d.Name, query, got, want)
	}
}

// Tables lists the base tables, binsync's own included. A database that does not exist has none.
func (d *DB) Tables() []string {
	d.t.Helper()
	if !d.Exists() {
		return nil
	}
	return d.Rows("SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1")
}

// Session is one connection, for open transactions and locks.
type Session struct {
	Conn *sql.Conn
	db   *DB
}

// Session opens a connection, which closes when the test ends.
func (d *DB) Session() *Session {
	d.t.Helper()
	conn, err := d.Pool.Conn(context.Background())
	if err != nil {
		d.t.Fatalf("%s: %v", d.Name, err)
	}
	s := &Session{Conn: conn, db: d}
	d.t.Cleanup(s.Close)
	return s
}

// Close ends the session, which rolls back and unlocks.
func (s *Session) Close() { _ = s.Conn.Close() }

// Exec runs statements, separated by semicolons.
func (s *Session) Exec(statements string, args ...any) {
	s.db.t.Helper()
	if _, err := s.Conn.ExecContext(context.Background(), strings.TrimSpace(statements), args...); err != nil {
		s.db.t.Fatalf("%s: %.500s: %v", s.db.Name, statements, err)
	}
}

// Rows is as DB.Rows.
func (s *Session) Rows(query string, args ...any) []string {
	s.db.t.Helper()
	var lines []string
	s.scan(query, args, func(row []sql.NullString) {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = value.String; !value.Valid {
				values[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	})
	return lines
}

func (s *Session) scan(query string, args []any, visit func([]sql.NullString)) {
	s.db.t.Helper()
	err := func() error {
		rows, err := s.Conn.QueryContext(context.Background(), query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		row := make([]sql.NullString, len(columns))
		pointers := make([]any, len(row))
		for i := range row {
			pointers[i] = &row[i]
		}
		for rows.Next() {
			if err := rows.Scan(pointers...); err != nil {
				return err
			}
			visit(row)
		}
		return rows.Err()
	}()
	if err != nil {
		s.db.t.Fatalf("%s: %.500s: %v", s.db.Name, query, err)
	}
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
