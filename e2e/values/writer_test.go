package values

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

func expectHalt(t *testing.T, err error, texts ...string) {
	t.Helper()
	if fault.ExitCode(err) != fault.ExitHalt {
		t.Fatalf("got %v, want a halt", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q lacks %q", err, text)
		}
	}
}

// numbered returns n rows that have ids from 1 and then the given values.
func numbered(n int, values ...string) (rows []schema.Row) {
	for id := 1; id <= n; id++ {
		rows = append(rows, append(row(fmt.Sprint(id)), row(values...)...))
	}
	return rows
}

func TestBatchesSplitAndRowsUpToAPacketPass(t *testing.T) {
	eachWriter(t, func(t *testing.T, d *database, w *rowsql.Writer) {
		def := d.create(t, "t", "id INT PRIMARY KEY, b LONGBLOB")
		rows := append(numbered(50, strings.Repeat("x", 100<<10)), row("51", strings.Repeat(`'\`, maxPacket/2-1)))
		must(t, w.Replace(t.Context(), def.Name, def, rows))
		d.expect(t, "SELECT CONCAT(COUNT(*), ' ', SUM(b = REPEAT('x', 102400))) FROM t", "51 50")
		d.expect(t, fmt.Sprintf("SELECT b = REPEAT(x'275C', %d) FROM t WHERE id = 51", maxPacket/2-1), "1")

		err := w.Replace(t.Context(), def.Name, def, []schema.Row{row("52", strings.Repeat("x", maxPacket))})
		expectHalt(t, err, def.Name.String(), "id=52", "max_allowed_packet")
	})
}

func TestWideTable(t *testing.T) {
	eachWriter(t, func(t *testing.T, d *database, w *rowsql.Writer) {
		columns, values := "id INT PRIMARY KEY", []string{}
		for i := range 200 {
			columns, values = columns+fmt.Sprintf(", c%d INT", i), append(values, fmt.Sprint(i))
		}
		def := d.create(t, "t", columns)
		must(t, w.Replace(t.Context(), def.Name, def, numbered(1000, values...)))
		d.expect(t, "SELECT CONCAT(SUM(id), ' ', SUM(c199)) FROM t", "500500 199000")
	})
}

func TestRejectedRowIsNamed(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		def := d.create(t, "t", "id INT PRIMARY KEY, s VARCHAR(60) NOT NULL, n TINYINT, e ENUM('a')")
		fits := strings.Repeat("s", 60)
		for name, bad := range map[string]schema.Row{
			"too long":                     row("700", fits+"s", "1", "1"),
			"out of range":                 row("700", fits, "999", "1"),
			"not UTF-8":                    row("700", "\xff", "1", "1"),
			"NULL":                         append(row("700").Append(nil), row("1", "1")...),
			"SQL for a number":             row("700", fits, "1,1),(7000,'',1", "1"),
			"too long beside a blank ENUM": row("700", fits+"s", "1", "0"),
		} {
			t.Run(name, func(t *testing.T) {
				rows := numbered(1000, fits, "1", "1")
				rows[10], rows[699] = row("11", fits, "1", "0"), bad
				expectHalt(t, d.replace(t, def.Name, def, rows, true), def.Name.String(), "id=700")
				var mode string
				must(t, d.writing.QueryRowContext(t.Context(), "SELECT @@sql_mode").Scan(&mode))
				if !strings.Contains(mode, "STRICT_ALL_TABLES") {
					t.Errorf("the session is left in mode %q", mode)
				}
			})
		}
	})
}

func TestLoadDataIsUsedUntilSwitchedOff(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		def, w := d.create(t, "t", "id INT PRIMARY KEY, b BLOB"), d.writer(true)
		defer d.exec(t, "SET GLOBAL local_infile = ON")
		for _, step := range []struct{ setting, fill string }{{"ON", "x"}, {"OFF", "y"}} {
			d.exec(t, "SET GLOBAL local_infile = "+step.setting)
			before := d.status(t, "Com_replace")
			must(t, w.Replace(t.Context(), def.Name, def, numbered(100, strings.Repeat(step.fill, 1000))))
			d.expect(t, "SELECT COUNT(*) FROM t WHERE b = REPEAT('"+step.fill+"', 1000)", "100")
			if plain := d.status(t, "Com_replace") > before; plain != (step.setting == "OFF") {
				t.Errorf("with local_infile=%s, plain statements: %t", step.setting, plain)
			}
		}
	})
}

func TestStoredCharsetConvertsBothWays(t *testing.T) {
	eachWriter(t, func(t *testing.T, d *database, w *rowsql.Writer) {
		def := d.create(t, "t", "k VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, body LONGTEXT")
		for i := range def.Columns {
			def.Columns[i].Charset, def.Columns[i].StoredCharset = "latin1", "utf8mb4"
		}
		rows := []schema.Row{row("\xe9", strings.Repeat("\x80", 40000)), row("\xc3\xa9", strings.Repeat("'", 3<<20)+"\xfc")}
		must(t, w.Replace(t.Context(), def.Name, def, rows))
		d.expect(t, "SELECT GROUP_CONCAT(k, RIGHT(body, 1) ORDER BY k) FROM t", "Ã©ü,é€")
		sameRows(t, "read back", d.read(t, snapshot.Query{Def: def}).Rows, rows)
		must(t, w.Delete(t.Context(), def.Name, def, []schema.Key{row("\xe9")}))
		d.expect(t, "SELECT GROUP_CONCAT(k) FROM t", "Ã©")
	})
}

func TestLoweredPacketLimitStoresNoNull(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		def := d.create(t, "t", "id INT PRIMARY KEY, b LONGBLOB")
		before := d.info
		before.MaxPacket, before.LocalInfile = maxPacket*3/2, false
		w := rowsql.NewWriter(d.writing, before)
		// The escapes send the value in pieces, each of which still fits into a packet.
		err := w.Replace(t.Context(), def.Name, def, []schema.Row{row("1", strings.Repeat("xx'", maxPacket*2/5))})
		d.expect(t, "SELECT COUNT(*) FROM t WHERE b IS NULL", "0")
		if err == nil || !strings.Contains(err.Error(), "max_allowed_packet") {
			t.Errorf("got %v, want an error that names the limit", err)
		}
	})
}
