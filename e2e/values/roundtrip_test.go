package values

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// route is a source and a target, each with its binlog.
type route struct {
	servers
	from, to *binlog
}

func eachRoute(t *testing.T, test func(*testing.T, route)) {
	t.Helper()
	for _, pair := range rig.Pairs() {
		t.Run(pair.String(), func(t *testing.T) {
			from, to := newDatabase(t, pair.Source), newDatabase(t, pair.Target)
			test(t, route{servers{from.info, to.info, from.charsets(t)}, from.follow(t), to.follow(t)})
		})
	}
}

// charsets lists every character set of the server with its collations.
func (d *database) charsets(t *testing.T) (all []charset) {
	t.Helper()
	rows, err := d.session.QueryContext(t.Context(), "SELECT character_set_name, collation_name FROM information_schema.collations"+
		" WHERE character_set_name <> 'binary' ORDER BY 1, 2")
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var name, collation string
		must(t, rows.Scan(&name, &collation))
		if len(all) == 0 || all[len(all)-1].name != name {
			all = append(all, charset{name: name})
		}
		all[len(all)-1].collations = append(all[len(all)-1].collations, collation)
	}
	must(t, rows.Err())
	return all
}

var copies atomic.Int64

// carry checks that the rows just put into the source's table are the same by SELECT and by binlog,
// and that both ways of writing store the source's very bytes.
func (r route) carry(t failer, def *schema.Table, columns string) {
	t.Helper()
	streamed, stored := r.from.drain(t, def)
	sameRows(t, "the binlog against SELECT", streamed, r.from.read(t, snapshot.Query{Def: def}).Rows)
	// A table that LOAD DATA has failed on is not loaded again, so each has a name of its own.
	target := r.to.create(t, fmt.Sprint("copy", copies.Add(1)), columns)
	defer r.to.exec(t, "DROP TABLE "+target.Name.SQL())
	for _, load := range []bool{false, true} {
		rows := streamed
		if load { // enough of them for LOAD DATA to be chosen
			rows = slices.Repeat(rows, 1+(64<<10)/len(slices.Concat(rows...)))
			r.to.exec(t, "SET sql_log_bin=0", "DELETE FROM "+target.Name.SQL(), "SET sql_log_bin=1")
		}
		if r.target.Number < 80000 && strings.Contains(columns, "ascii") { // LOAD DATA may warn and give way
			must(t, r.to.replace(t, target.Name, def, rows, load))
		} else {
			must(t, r.to.writer(load).Replace(t.Context(), target.Name, def, rows))
		}
		_, written := r.to.drain(t, target)
		sameLines(t, fmt.Sprint("the stored bytes with load=", load), written, stored)
	}
}

func insertRandom(t *rapid.T, d *database, columns []column, rows int, numbered, nulls bool) {
	var tuples []string
	for n := range rows {
		var values []string
		if numbered {
			values = append(values, fmt.Sprint(n))
		}
		for _, c := range columns {
			if nulls && below(t, 10) == 0 {
				values = append(values, "NULL")
			} else {
				values = append(values, c.value.Draw(t, "value"))
			}
		}
		tuples = append(tuples, "("+strings.Join(values, ",")+")")
	}
	d.exec(t, "INSERT IGNORE INTO t VALUES "+strings.Join(tuples, ","))
}

func (r route) carryRandom(t *rapid.T, columns []column) {
	parts := []string{"id INT AUTO_INCREMENT PRIMARY KEY"}
	for i, c := range columns {
		parts = append(parts, fmt.Sprintf("`c%d é``` %s NULL", i, c.sql))
	}
	definition := strings.Join(parts, ", ")
	t.Logf("%.3000s", definition)
	def := r.from.create(t, "t", definition)
	insertRandom(t, r.from.database, columns, intn(t, 1, 25), true, true)
	r.carry(t, def, definition)
}

func TestRandomTablesArriveExactly(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		rapid.Check(t, func(t *rapid.T) { r.carryRandom(t, rapid.SliceOfN(rapid.Custom(r.column), 1, 16).Draw(t, "columns")) })
	})
}

func TestRandomDocumentsArriveExactly(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		if r.source.MariaDB {
			return // its JSON is LONGTEXT
		}
		rapid.Check(t, func(t *rapid.T) { r.carryRandom(t, slices.Repeat([]column{{"JSON", r.documents(), ""}}, 2)) })
	})
}

// Every byte, and every pair of bytes that is a character, in every character set.
func TestEveryCharsetArrivesExactly(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		r.from.create(t, "bytes", "n INT PRIMARY KEY")
		var numbers []string
		for n := range 256 {
			numbers = append(numbers, fmt.Sprintf("(%d)", n))
		}
		r.from.exec(t, "INSERT INTO bytes VALUES "+strings.Join(numbers, ","))
		definition, values := "id INT PRIMARY KEY", "a.n"
		for _, cs := range r.charsets {
			if !r.checksBytes(cs.name) {
				continue
			}
			definition += fmt.Sprintf(", %[1]s_text VARCHAR(4) CHARACTER SET %[1]s COLLATE %s", cs.name, cs.collations[0])
			values += ", UNHEX(LPAD(HEX(a.n * 256 + b.n), 4, '0'))"
		}
		def := r.from.create(t, "t", definition)
		// The second bytes are those that mean something in a statement or in a LOAD DATA file.
		r.from.exec(t, "INSERT IGNORE INTO t SELECT b.n * 256 + "+values+" FROM bytes a, bytes b WHERE b.n IN (0, 9, 10, 39, 92, 161)")
		r.carry(t, def, definition)
	})
}

func TestRandomKeysLoseNoRows(t *testing.T) {
	eachVersion(t, func(t *testing.T, d *database) {
		s := servers{d.info, d.info, d.charsets(t)}
		keyColumn := rapid.OneOf(rapid.Custom(s.column), rapid.Custom(s.text)).Filter(func(c column) bool { return c.keyPart != "" })
		rapid.Check(t, func(t *rapid.T) {
			columns := rapid.SliceOfN(keyColumn, 1, 3).Draw(t, "columns")
			var definition, parts []string
			for i, c := range columns {
				name := fmt.Sprint("k", i)
				definition = append(definition, name+" "+c.sql+" NOT NULL"+explicitDefault(c))
				parts = append(parts, fmt.Sprintf(c.keyPart, name)+pick(t, "", "", " DESC"))
				if i < len(columns)-1 { // few values, so that later columns decide
					columns[i].value = rapid.SampledFrom(rapid.SliceOfN(c.value, 4, 4).Draw(t, "few"))
				}
			}
			create := strings.Join(definition, ", ") + ", PRIMARY KEY (" + strings.Join(parts, ", ") + ")"
			t.Logf("%s", create)
			def := d.create(t, "t", create)
			insertRandom(t, d, columns, 30, false, false)
			checkKeys(t, d, def)
		})
	})
}

// explicitDefault stops older servers from making a TIMESTAMP update itself.
func explicitDefault(c column) string {
	if strings.HasPrefix(c.sql, "TIMESTAMP") {
		return " DEFAULT 0"
	}
	return ""
}

// checkKeys takes a table of only key columns through chunks, ranges, lookups and deletes.
func checkKeys(t *rapid.T, d *database, def *schema.Table) {
	all := d.read(t, snapshot.Query{Def: def}).Rows
	d.expect(t, "SELECT COUNT(*) FROM t", fmt.Sprint(len(all)))
	bound, err := d.reader.Bound(t.Context(), def.Name, def)
	must(t, err)

	var ordered []schema.Row
	for q := (snapshot.Query{Def: def, Through: bound, Limit: intn(t, 1, 4)}); len(ordered) <= len(all); {
		chunk := d.read(t, q)
		if ordered = append(ordered, chunk.Rows...); !chunk.More {
			break
		}
		q.After = ordered[len(ordered)-1]
	}
	sameRows(t, "chunks", ordered, all)
	if len(all) == 0 {
		return
	}
	if last := ordered[len(ordered)-1]; !bytes.Equal(bound, last) {
		t.Fatalf("the bound is %q and the last key %q", bound, last)
	}
	low := below(t, len(all))
	high := low + below(t, len(all)-low)
	sameRows(t, "a range", d.read(t, snapshot.Query{Def: def, After: ordered[low], Through: ordered[high]}).Rows, ordered[low+1:high+1])

	for left := rapid.Permutation(all).Draw(t, "order"); len(left) > 0; {
		chosen := left[:min(pick(t, 1, 2, 10), len(left))]
		left = left[len(chosen):]
		sameRows(t, "a lookup", d.read(t, snapshot.Query{Def: def, Columns: def.Key, In: chosen}).Rows, chosen)
		must(t, d.writer(false).Delete(t.Context(), def.Name, def, chosen))
		sameRows(t, "after a delete", d.read(t, snapshot.Query{Def: def}).Rows, left)
	}
}
