package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
)

// A SELECT shows a JSON document as text, in which 2.5 may be a double or a decimal. The server is
// asked for the type of each such scalar. Rows are grouped, and one statement asks every row of a
// group about the places that any of them has.
const (
	groupRows  = 1000
	groupCells = 100_000 // rows times places
	// statementPlaces is the most places that one statement asks about.
	statementPlaces = 2000
	// A group ends before its rows times its places pass wasteFactor times the answers that are
	// needed, plus wasteAllowance, which costs the server about as much as another statement.
	wasteFactor    = 4
	wasteAllowance = 2000
)

func documentColumns(def *schema.Table) (columns []int) {
	for i := range def.Columns {
		if def.Columns[i].Kind == schema.JSON && !isUnread(def, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// place is where a scalar is in a row.
type place struct {
	column int
	path   string
}

// typer rewrites rows with the types of their JSON scalars. A row that changes between the two
// reads may get wrong types, and is then written again by the stream.
type typer struct {
	q       *Query
	columns []int
	scanner mysqljson.Scanner
	values  []schema.Value
	text    []byte

	// The current group.
	places  []place
	numbers map[place]int // index in places
	needed  int
	keys    []schema.Key
	rowOf   map[string]int // by key
	answers []schema.Value // a line of len(places) for each row
	memory  arena
}

// typeDocuments replaces the JSON text in the rows with canonical documents. It changes nothing if
// it fails.
func (c *conn) typeDocuments(ctx context.Context, q *Query, rows *Rows) error {
	t := typer{q: q, columns: documentColumns(q.Def), numbers: map[place]int{}, rowOf: map[string]int{}}
	typed, size := make([]schema.Row, 0, len(rows.Rows)), 0
	rows.spare.reset()
	for rest := rows.Rows; len(rest) > 0; rest = rest[len(t.keys):] {
		if err := t.group(rest); err != nil {
			return err
		}
		if err := t.ask(ctx, c); err != nil {
			return err
		}
		for i, row := range rest[:len(t.keys)] {
			var err error
			if rows.row, err = t.rewrite(rows.row[:0], row, t.answers[i*len(t.places):]); err != nil {
				return err
			}
			typed, size = append(typed, rows.spare.add(rows.row)), size+len(rows.row)
		}
	}
	rows.Rows, rows.bytes, rows.data, rows.spare = typed, size, rows.spare, rows.data
	return nil
}

// scan turns one column's text into a document, which is valid until the next call.
func (t *typer) scan(column int, typeOf func(mysqljson.Path) []byte) (doc schema.Value, err error) {
	if t.values[column] == nil {
		return nil, nil
	}
	if t.text, err = t.scanner.Append(t.text[:0], t.values[column], typeOf); err != nil {
		key := schema.Key{}.Pick(t.values, t.q.Def.Key)
		return nil, fmt.Errorf("%w: column %s at %s: %w", errUnreadable, t.q.Def.Columns[column].Name, t.q.Def.DescribeKey(key), err)
	}
	return t.text, nil
}

// group starts a new group with as many of the rows as belong together, and at least one.
func (t *typer) group(rows []schema.Row) error {
	clear(t.numbers)
	clear(t.rowOf)
	t.memory.reset()
	t.places, t.keys, t.needed = t.places[:0], t.keys[:0], 0
	var column int
	note := func(path mysqljson.Path) []byte {
		t.needed++
		if _, known := t.numbers[place{column, string(path)}]; !known {
			p := place{column, string(path)}
			t.numbers[p], t.places = len(t.places), append(t.places, p)
		}
		return nil
	}
	var key schema.Key
	for n, row := range rows[:min(len(rows), groupRows)] {
		t.values = row.Split(t.values)
		before := len(t.places)
		for _, column = range t.columns {
			if _, err := t.scan(column, note); err != nil {
				return err
			}
		}
		if cells := (n + 1) * len(t.places); n > 0 && (cells > wasteFactor*t.needed+wasteAllowance || cells > groupCells) {
			t.places = t.places[:before]
			return nil
		}
		key = key[:0].Pick(t.values, t.q.Def.Key)
		t.keys, t.rowOf[string(key)] = append(t.keys, t.memory.add(key)), n
	}
	return nil
}

// ask fills in the group's answers. They stay nil for a row that is gone.
func (t *typer) ask(ctx context.Context, c *conn) error {
	def, keyFloats := t.q.Def, keyFloats(t.q.Def)
	t.answers = append(t.answers[:0], make([]schema.Value, len(t.keys)*len(t.places))...)
	var key schema.Key
	var document []byte
	for first := 0; first < len(t.places); first += statementPlaces {
		c.sql = appendKeyList(c.sql[:0], def)
		for _, p := range t.places[first:min(first+statementPlaces, len(t.places))] {
			document = rowsql.AppendColumn(document[:0], mainAlias, &def.Columns[p.column])
			c.sql = append(mysqljson.Path(p.path).AppendTypeSQL(append(c.sql, ','), document), " t"...)
		}
		c.sql = append(appendKeyedFrom(c.sql, t.q.Table, def), " WHERE "...)
		c.sql = rowsql.AppendIn(c.sql, mainAlias, def, def.Key, t.keys)
		err := c.Query(ctx, c.sql, func(row []byte) (err error) {
			types := schema.Row(row)
			for range def.Key {
				_, types = types.Next()
			}
			key, err = keyFloats.respell(key[:0], row[:len(row)-len(types)])
			if n, asked := t.rowOf[string(key)]; asked {
				t.memory.add(types).Split(t.answers[n*len(t.places)+first:])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *typer) rewrite(dst, row schema.Row, answers []schema.Value) (schema.Row, error) {
	var column int
	answer := func(path mysqljson.Path) []byte { return answers[t.numbers[place{column, string(path)}]] }
	t.values = row.Split(t.values)
	for column = range t.values {
		v := t.values[column]
		if slices.Contains(t.columns, column) {
			var err error
			if v, err = t.scan(column, answer); err != nil {
				return dst, err
			}
		}
		dst = dst.Append(v)
	}
	return dst, nil
}
