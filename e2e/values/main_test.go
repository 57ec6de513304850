// Package values tests reading, decoding and writing rows against real servers, without the daemon.
package values

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// TestMain sets defaults that -rapid.seed and -rapid.checks override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "30", "nofailfile": "true", "shrinktime": "10s"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	dbtest.Main(m)
}

const maxPacket = 4 << 20

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// database is a fresh database, with a lenient session that fills it and the product's reader and writers.
type database struct {
	name    string
	server  *localdb.Server
	info    mysqlconn.Server
	session *sql.Conn
	pool    *sql.DB
	writing *sql.Conn
	reader  *snapshot.Reader
}

func newDatabase(t testing.TB, version string) *database {
	t.Helper()
	server := dbtest.Named(t, "values", localdb.Options{
		Binary: dbtest.Binary(t, version), GTID: true,
		Flags: []string{"--local-infile=ON", fmt.Sprint("--max-allowed-packet=", maxPacket), "--default-time-zone=+09:00"},
	})
	d := &database{name: dbtest.Database(t, server), server: server, reader: snapshot.NewReader(server.Endpoint(""))}
	t.Cleanup(d.reader.Close)
	d.pool = server.Endpoint("").Open()
	d.session = d.connect(t, "USE "+d.name, "SET sql_mode='ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
	d.writing = d.connect(t, rowsql.WriteSession)
	t.Cleanup(func() { _, _, _ = d.session.Close(), d.writing.Close(), d.pool.Close() })
	var err error
	d.info, err = mysqlconn.Inspect(t.Context(), server.DB())
	must(t, err)
	return d
}

func (d *database) connect(t failer, statements ...string) *sql.Conn {
	t.Helper()
	conn, err := d.pool.Conn(t.Context())
	must(t, err)
	for _, statement := range statements {
		_, err = conn.ExecContext(t.Context(), statement)
		must(t, err)
	}
	return conn
}

// replace writes rows as the daemon does: in a transaction, and after a transient error once more
// on a new connection.
func (d *database) replace(t failer, name schema.Name, def *schema.Table, rows []schema.Row, load bool) (err error) {
	t.Helper()
	for range 2 {
		_, err = d.writing.ExecContext(t.Context(), "BEGIN")
		must(t, err)
		if err = d.writer(load).Replace(t.Context(), name, def, rows); err == nil {
			_, err = d.writing.ExecContext(t.Context(), "COMMIT")
			return err
		}
		_, _ = d.writing.ExecContext(t.Context(), "ROLLBACK")
		if _, halts := fault.As(err); halts {
			break
		}
		_ = d.writing.Close()
		d.writing = d.connect(t, rowsql.WriteSession)
	}
	return err
}

func eachVersion(t *testing.T, test func(*testing.T, *database)) {
	t.Helper()
	for _, version := range dbtest.Versions() {
		t.Run(dbtest.Binary(t, version).Version, func(t *testing.T) { test(t, newDatabase(t, version)) })
	}
}

// eachWriter runs test with LOAD DATA allowed, and with plain statements only.
func eachWriter(t *testing.T, test func(*testing.T, *database, *rowsql.Writer)) {
	t.Helper()
	eachVersion(t, func(t *testing.T, d *database) {
		for _, load := range []bool{true, false} {
			t.Run(fmt.Sprint("load=", load), func(t *testing.T) { test(t, d, d.writer(load)) })
		}
	})
}

func (d *database) writer(load bool) *rowsql.Writer {
	info := d.info
	info.LocalInfile = load
	return rowsql.NewWriter(d.writing, info)
}

func (d *database) exec(t failer, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := d.session.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%.2000s: %v", statement, err)
		}
	}
}

func (d *database) value(t failer, query string) (v string) {
	t.Helper()
	must(t, d.session.QueryRowContext(t.Context(), query).Scan(&v))
	return v
}

func (d *database) expect(t failer, query, want string) {
	t.Helper()
	if got := d.value(t, query); got != want {
		t.Fatalf("%s:\n got %q\nwant %q", query, got, want)
	}
}

// create makes a table anew and returns its definition.
func (d *database) create(t failer, table, columns string) *schema.Table {
	t.Helper()
	d.exec(t, "DROP TABLE IF EXISTS "+schema.Quote(table), "CREATE TABLE "+schema.Quote(table)+" ("+columns+")")
	tables, err := schema.Load(t.Context(), d.server.DB(), schema.Name{DB: d.name, Table: table})
	must(t, err)
	return tables[0]
}

func (d *database) read(t failer, q snapshot.Query) *snapshot.Rows {
	t.Helper()
	q.Table = q.Def.Name
	rows := &snapshot.Rows{}
	must(t, d.reader.Read(t.Context(), q, rows))
	return rows
}

func row(values ...string) (r schema.Row) {
	for _, v := range values {
		r = r.Append(append([]byte{}, v...))
	}
	return r
}

func keyOf(def *schema.Table, r schema.Row) schema.Key {
	return schema.Key{}.Pick(r.Split(nil), def.Key)
}

// sameRows fails unless both lists hold the same rows, in any order.
func sameRows(t failer, what string, got, want []schema.Row) {
	t.Helper()
	show := func(rows []schema.Row) (lines []string) {
		for _, r := range rows {
			var cells []string
			for _, v := range r.Split(nil) {
				if v == nil {
					cells = append(cells, "NULL")
				} else {
					cells = append(cells, fmt.Sprintf("%q", v))
				}
			}
			lines = append(lines, strings.Join(cells, " "))
		}
		return lines
	}
	sameLines(t, what, show(got), show(want))
}

func sameLines(t failer, what string, got, want []string) {
	t.Helper()
	slices.Sort(got)
	slices.Sort(want)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%s: %d rows, want %d; first difference:\n got %.3000s\nwant %.3000s", what, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}
