package values

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// status adds up the server's counters whose names match a pattern.
func (d *database) status(t *testing.T, pattern string) (sum int) {
	t.Helper()
	rows, err := d.session.QueryContext(t.Context(), "SHOW GLOBAL STATUS LIKE '"+pattern+"'")
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var n int
		must(t, rows.Scan(new(string), &n))
		sum += n
	}
	must(t, rows.Err())
	return sum
}

func TestPredicatesUseTheKey(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		for _, columns := range []string{
			"b INT, a INT, PRIMARY KEY (a, b)",
			"b INT, a ENUM('z', 'y'), PRIMARY KEY (a, b)",
			"b INT, a VARCHAR(5) CHARSET latin1, PRIMARY KEY (a DESC, b DESC)",
			"b VARCHAR(9) COLLATE utf8mb4_unicode_ci, a BIT(3), PRIMARY KEY (a, b DESC)",
		} {
			def := d.create(t, "t", columns+", c INT, KEY (c)")
			rows := numbered(5000, "1", "7")
			must(t, d.writer(true).Replace(t.Context(), def.Name, def, rows))
			ordered := d.read(t, snapshot.Query{Def: def, Limit: len(rows)}).Rows
			keys := []schema.Key{keyOf(def, ordered[2000]), keyOf(def, ordered[2010]), keyOf(def, ordered[4000])}
			cheap := func(what string, work func()) {
				before := d.status(t, "Handler_read%")
				work()
				if read := d.status(t, "Handler_read%") - before; read > 1000 { // SHOW STATUS itself reads some hundred
					t.Errorf("%s: %s read %d rows", columns, what, read)
				}
			}
			read := func(q snapshot.Query, want ...schema.Row) func() {
				return func() { q.Def = def; sameRows(t, columns, d.read(t, q).Rows, want) }
			}
			cheap("a chunk", read(snapshot.Query{After: keys[0], Through: keys[2], Limit: 10}, ordered[2001:2011]...))
			cheap("a range", read(snapshot.Query{After: keys[0], Through: keys[1]}, ordered[2001:2011]...))
			cheap("a lookup", read(snapshot.Query{Columns: def.Key, In: keys}, ordered[2000], ordered[2010], ordered[4000]))
			cheap("a delete", func() { must(t, d.writer(false).Delete(t.Context(), def.Name, def, keys)) })
			d.expect(t, "SELECT COUNT(*) FROM t", "4997")
		}
	})
}

func TestJoinsAndByteLimit(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		child := d.create(t, "child", "id INT PRIMARY KEY, parent INT, v INT AS (id + 1) VIRTUAL")
		parent := d.create(t, "parent", "id INT PRIMARY KEY, f FLOAT")
		d.exec(t, "INSERT INTO parent VALUES (5, 0.5)", "INSERT INTO child (id, parent) VALUES (1, 5), (2, 6)")
		q := snapshot.Query{Def: child, Joins: []schema.Join{{Table: parent.Name, Def: parent, FromColumn: 1, Select: []int{1}}}}
		want := []schema.Row{row("1", "5").Append(nil).Append([]byte("5e-01")), row("2", "6").Append(nil).Append(nil)}
		sameRows(t, "joined", d.read(t, q).Rows, want)

		q.MaxBytes, q.CheckShape = 1, true
		first := d.read(t, q)
		if sameRows(t, "one byte's worth", first.Rows, want[:1]); !first.More {
			t.Error("More is not set")
		}
	})
}

func TestChangedTableIsNoticed(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		for _, change := range []string{"ALTER TABLE t ADD b INT", "ALTER TABLE t MODIFY a BIGINT", "ALTER TABLE t DROP a", "DROP TABLE t"} {
			def := d.create(t, "t", "id SERIAL, a INT")
			q := snapshot.Query{Table: def.Name, Def: def, CheckShape: true}
			d.read(t, q)
			d.exec(t, "INSERT INTO t VALUES ()", "ALTER TABLE t COMMENT 'same shape'")
			d.read(t, q)
			d.exec(t, change)
			if err := d.reader.Read(t.Context(), q, &snapshot.Rows{}); !errors.Is(err, snapshot.ErrSchemaChanged) {
				t.Errorf("after %s: %v", change, err)
			}
		}
	})
}

func TestDocumentsTakeFewQueries(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		if d.info.MariaDB {
			return // its JSON is LONGTEXT
		}
		def := d.create(t, "t", "id INT PRIMARY KEY, j JSON")
		tuples := []string{"(0, JSON_ARRAY(" + strings.Repeat("1,", 2500) + "2.5))"}
		for id := 1; id <= 2000; id++ {
			tuples = append(tuples, fmt.Sprintf("(%d, JSON_OBJECT('n', %[1]d, 'price', %s))", id, []string{"2.5", "2.5e0"}[id%2]))
		}
		d.exec(t, "INSERT INTO t VALUES "+strings.Join(tuples, ","))
		before := d.status(t, "Com_select")
		rows := d.read(t, snapshot.Query{Def: def, Limit: 5000}).Rows
		if queries := d.status(t, "Com_select") - before; queries > 10 || len(rows) != len(tuples) {
			t.Errorf("%d queries for %d rows", queries, len(rows))
		}
		for id, r := range rows {
			if doc := r.Split(nil)[1]; mysqljson.Typed(doc) != (id%2 == 0) {
				t.Fatalf("row %d is %.80q", id, doc)
			}
		}
	})
}
