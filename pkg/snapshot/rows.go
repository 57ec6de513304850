package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
)

var (
	errFull       = errors.New("enough bytes were read")
	errUnreadable = errors.New("a value is not of its column's type")
)

// Rows is the result of a read. The next read into it reuses its memory.
type Rows struct {
	Rows []schema.Row
	// More is set if Limit or MaxBytes stopped the read.
	More bool

	data  arena
	bytes int
	spare arena // where the rows go while their JSON documents are rewritten
	row   schema.Row
}

// Bytes returns the size of the rows.
func (r *Rows) Bytes() int { return r.bytes }

func (r *Rows) reset() {
	clear(r.Rows)
	r.Rows, r.More, r.bytes = r.Rows[:0], false, 0
	r.data.reset()
}

// arena holds rows in blocks, so that growing neither copies them nor doubles their memory.
type arena struct {
	blocks  [][]byte
	current int
}

const (
	firstBlock   = 4 << 10
	largestBlock = 1 << 20
)

func (a *arena) reset() {
	for i := range a.blocks {
		a.blocks[i] = a.blocks[i][:0]
	}
	a.current = 0
}

func (a *arena) add(row []byte) schema.Row {
	if len(row) > largestBlock/4 { // would waste much of a block, and is not worth keeping
		return append(make([]byte, 0, len(row)), row...)
	}
	for ; ; a.current++ {
		if a.current == len(a.blocks) {
			size := min(firstBlock<<min(a.current, 16), largestBlock)
			a.blocks = append(a.blocks, make([]byte, 0, max(size, len(row))))
		}
		if block := a.blocks[a.current]; len(row) <= cap(block)-len(block) {
			grown := append(block, row...) //nolint:gocritic // stored on the next line
			a.blocks[a.current] = grown
			return grown[len(block):len(grown):len(grown)]
		}
	}
}

// floats lists the places in a row that hold a FLOAT or DOUBLE, in order.
type floats []int

func keyFloats(def *schema.Table) (places floats) {
	for place, column := range def.Key {
		if def.Columns[column].Kind == schema.Float {
			places = append(places, place)
		}
	}
	return places
}

func (q *Query) floats() (places floats) {
	place := 0
	q.eachColumn(func(_ int, def *schema.Table, column int) {
		if def.Columns[column].Kind == schema.Float {
			places = append(places, place)
		}
		place++
	})
	return places
}

// respell appends a row with its floats in their canonical spelling.
func (places floats) respell(dst, row schema.Row) (schema.Row, error) {
	var scratch [32]byte
	for place := 0; len(places) > 0; place++ {
		var v schema.Value
		v, row = row.Next()
		if place == places[0] {
			if places = places[1:]; v != nil {
				f, err := strconv.ParseFloat(string(v), 64)
				if err != nil {
					return dst, fmt.Errorf("%w: %w", errUnreadable, err)
				}
				v = strconv.AppendFloat(scratch[:0], f, 'e', -1, 64)
			}
		}
		dst = dst.Append(v)
	}
	return append(dst, row...), nil
}

func (c *conn) read(ctx context.Context, q *Query, into *Rows) error {
	into.reset()
	if q.Limit > 0 && q.Columns == nil && rowsql.NeedsSort(q.Def) {
		if err := c.readNear(ctx, *q, into); err != nil || into.More {
			return err
		}
		into.reset()
	}
	return c.readRows(ctx, q, into)
}

// readNear spares the server a sort of all the remaining rows, by ending the range at a key about
// Limit rows on. Any key would be correct: the result counts only if it has filled the limit.
func (c *conn) readNear(ctx context.Context, q Query, into *Rows) error {
	c.sql = appendKeyedFrom(appendKeyList(c.sql[:0], q.Def), q.Table, q.Def)
	c.sql = rowsql.AppendRange(append(c.sql, " WHERE "...), mainAlias, q.Def, q.After, q.Through)
	c.sql = strconv.AppendInt(append(c.sql, " LIMIT 1 OFFSET "...), 2*int64(q.Limit), 10)
	near, err := c.readKey(ctx, q.Def)
	if err != nil || near == nil {
		return err
	}
	q.Through = near
	return c.readRows(ctx, &q, into)
}

func (c *conn) readRows(ctx context.Context, q *Query, into *Rows) error {
	c.sql = q.appendSelect(c.sql[:0])
	places := q.floats()
	err := c.Query(ctx, c.sql, func(row []byte) (err error) {
		if q.MaxBytes > 0 && len(into.Rows) > 0 && into.bytes+len(row) > q.MaxBytes {
			return errFull // closes the connection, which is cheaper than reading the rest
		}
		if places != nil {
			into.row, err = places.respell(into.row[:0], row)
			row = into.row
		}
		into.Rows, into.bytes = append(into.Rows, into.data.add(row)), into.bytes+len(row)
		return err
	})
	full := errors.Is(err, errFull)
	if into.More = full || q.Limit > 0 && len(into.Rows) == q.Limit; full {
		return nil
	}
	return err
}

// readKey runs the statement in sql, which selects at most one key.
func (c *conn) readKey(ctx context.Context, def *schema.Table) (key schema.Key, err error) {
	err = c.Query(ctx, c.sql, func(row []byte) (err error) {
		key, err = keyFloats(def).respell(nil, row)
		return err
	})
	return key, err
}
