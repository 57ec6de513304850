package binlog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var patience = 30 * time.Second

// eachMode runs test on each version with and without GTIDs, on servers that tests use in turn.
func eachMode(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, version := range dbtest.Versions() {
		binary := dbtest.Binary(t, version)
		for _, gtid := range []bool{true, false} {
			if gtid || binary.Version != localdb.MariaDB {
				t.Run(fmt.Sprintf("%s/gtid=%t", binary.Version, gtid), func(t *testing.T) {
					test(t, newFixture(t, dbtest.SharedVersion(t, version, gtid)))
				})
			}
		}
	}
}

// fixture is a database with the wanted table t and the unwanted table other, and a Handler that
// writes down what it gets.
type fixture struct {
	t      *testing.T
	server *localdb.Server
	info   mysqlconn.Server
	db     string
	conn   *sql.Conn
	source *Source
	stream *Stream

	options  Options
	wake     chan struct{}
	defs     map[schema.Name]*schema.Table
	got      []string
	onChange func(*Change) error // replaces the writing down
}

func newFixture(t *testing.T, server *localdb.Server) *fixture {
	t.Helper()
	f := &fixture{t: t, server: server, db: dbtest.Database(t, server), wake: make(chan struct{}, 1), defs: map[schema.Name]*schema.Table{}}
	f.info = must(mysqlconn.Inspect(t.Context(), server.DB()))(t)
	f.conn = f.session()
	f.connect(server.Endpoint(f.db))
	f.options = Options{SpoolDir: t.TempDir(), Wake: f.wake, Logger: slog.New(slog.DiscardHandler),
		Wants: func(name schema.Name) bool { return name.DB == f.db && name.Table != "other" }}
	f.create("t", "(id INT PRIMARY KEY, v LONGTEXT)")
	f.exec("CREATE TABLE other (id INT PRIMARY KEY, v LONGTEXT)")
	return f
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) connect(endpoint mysqlconn.Endpoint) {
	f.t.Helper()
	f.source = must(Connect(f.t.Context(), endpoint))(f.t)
	f.t.Cleanup(f.source.Close)
}

// session opens a connection that no later test inherits.
func (f *fixture) session() *sql.Conn {
	f.t.Helper()
	conn := must(f.server.DB().Conn(f.t.Context()))(f.t)
	f.t.Cleanup(func() { hangUp(conn) })
	f.execOn(conn, "USE "+f.db)
	return conn
}

func hangUp(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (f *fixture) exec(statements ...string) {
	f.t.Helper()
	f.execOn(f.conn, statements...)
}

func (f *fixture) execOn(conn *sql.Conn, statements ...string) {
	f.t.Helper()
	for _, statement := range statements {
		if _, err := conn.ExecContext(f.t.Context(), statement); err != nil {
			f.t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

func (f *fixture) value(query string) (v string) {
	f.t.Helper()
	f.check(f.server.DB().QueryRowContext(f.t.Context(), query).Scan(&v))
	return v
}

// setGlobal changes a setting until the test ends.
func (f *fixture) setGlobal(name, value string) {
	f.t.Helper()
	f.exec("SET @old_"+name+" = @@global."+name, "SET GLOBAL "+name+" = "+value)
	conn := f.conn
	f.t.Cleanup(func() {
		_, err := conn.ExecContext(context.Background(), "SET GLOBAL "+name+" = @old_"+name)
		f.check(err)
	})
}

func (f *fixture) create(table, definition string) {
	f.t.Helper()
	f.exec("CREATE TABLE " + table + " " + definition)
	name := schema.Name{DB: f.db, Table: table}
	f.defs[name] = must(schema.Load(f.t.Context(), f.server.DB(), name))(f.t)[0]
}

// fill inserts rows with the ids 1 to n in one statement.
func (f *fixture) fill(table string, n int, value string) {
	f.t.Helper()
	digit := "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	f.exec(fmt.Sprintf("INSERT INTO %s SELECT id, %s FROM (SELECT 1+a.d+b.d*10+c.d*100+e.d*1000+g.d*10000 id FROM %[4]s a, %[4]s b, %[4]s c, %[4]s e, %[4]s g) ids "+
		"WHERE id <= %[3]d ORDER BY id", table, value, n, digit))
}

func (f *fixture) head() Position {
	f.t.Helper()
	return must(f.source.Head(f.t.Context()))(f.t)
}

func (f *fixture) visible() Position {
	f.t.Helper()
	return must(f.source.Visible(f.t.Context()))(f.t)
}

// start follows the log from now on.
func (f *fixture) start() {
	f.t.Helper()
	f.check(f.follow(f.visible()))
}

// follow replaces the stream with one from p, which goes through JSON as in a checkpoint.
func (f *fixture) follow(p Position) error {
	f.t.Helper()
	if f.stream != nil {
		f.stream.Close()
	}
	f.options.From = Position{}
	f.check(json.Unmarshal(must(json.Marshal(p))(f.t), &f.options.From))
	stream, err := f.source.Follow(f.t.Context(), f.options)
	if err == nil {
		f.stream = stream
		f.t.Cleanup(stream.Close)
	}
	return err
}

// stop closes the stream and returns its position.
func (f *fixture) stop() Position {
	defer f.stream.Close()
	return f.stream.Position()
}

func (f *fixture) restart() {
	f.t.Helper()
	f.check(f.follow(f.stop()))
}

// until delivers transactions until done reports true or the stream fails.
func (f *fixture) until(done func() bool) error {
	f.t.Helper()
	for !done() {
		ok, err := f.stream.Next(f)
		if err != nil {
			return err
		}
		if !ok {
			select {
			case <-f.wake:
			case <-time.After(patience):
				f.t.Fatalf("nothing more arrives after %s; the log ends at %s", f.stream.Position(), f.head())
			}
		}
	}
	return nil
}

func (f *fixture) catchUp() error {
	f.t.Helper()
	head := f.head()
	return f.until(func() bool { return f.stream.Reached(head) })
}

// expect catches up and compares what arrived since the last call.
func (f *fixture) expect(want ...string) {
	f.t.Helper()
	f.check(f.catchUp())
	if !slices.Equal(f.got, want) {
		f.t.Fatalf("got  %.100q\nwant %.100q", f.got, want)
	}
	f.got = nil
}

func (f *fixture) eventually(what string, done func() bool) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	if poll(ctx, func() (bool, error) { return done(), nil }) != nil {
		f.t.Fatal("timed out waiting until " + what)
	}
}

func wantHalt(t *testing.T, err error, words ...string) {
	t.Helper()
	if fault.ExitCode(err) != fault.ExitHalt {
		t.Fatalf("want a halt with %q, got %v", words, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("the halt lacks %q: %v", word, err)
		}
	}
}

func wantTransient(t *testing.T, err error) {
	t.Helper()
	if fault.ExitCode(err) != fault.ExitRetry {
		t.Fatalf("want a transient error, got %v", err)
	}
}

func (f *fixture) Table(name schema.Name) *schema.Table { return f.defs[name] }

// Change writes down "t +1,a" for an insert, "t -1,a" for a delete and "t -1,a +1,b" for an update.
func (f *fixture) Change(c *Change) error {
	if f.onChange != nil {
		return f.onChange(c)
	}
	f.got = append(f.got, c.Name.Table+describe(" -", c.Before)+describe(" +", c.After))
	return nil
}

func describe(sign string, row schema.Row) string {
	if row == nil {
		return ""
	}
	var values []string
	for _, v := range row.Split(nil) {
		switch {
		case v == nil:
			values = append(values, "NULL")
		case len(v) > 40:
			values = append(values, fmt.Sprintf("%d×%c", strings.Count(string(v), string(v[:1])), v[0]))
		default:
			values = append(values, string(v))
		}
	}
	return sign + strings.Join(values, ",")
}

func (f *fixture) Statement(s *Statement) error {
	f.got = append(f.got, string(s.SQL))
	return nil
}
