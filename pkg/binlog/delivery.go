package binlog

import (
	"fmt"
	"math/bits"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/rowimage"
	"github.com/binsync/binsync/pkg/schema"
)

// keptRow is the most memory that stays with a stream after a large row.
const keptRow = 4 << 20

// delivery decodes transactions for a Handler.
type delivery struct {
	stream *Stream
	tables tableMaps
	// epoch advances wherever the handler's definitions may have changed.
	epoch         uint64
	change        Change
	before, after schema.Row
}

func (d *delivery) run(b *body, h Handler) error {
	d.epoch++
	d.tables.trim()
	err := b.each(func(r record) error {
		switch {
		case isRows(r.kind):
			return d.rows(r, h)
		case r.kind == replication.TABLE_MAP_EVENT:
			_, err := d.tables.put(r.body)
			return d.malformed(err)
		}
		return d.statement(r, h)
	})
	if cap(d.before)+cap(d.after) > keptRow {
		d.before, d.after, d.change = nil, nil, Change{}
	}
	return err
}

func (d *delivery) statement(r record, h Handler) error {
	q, err := parseQuery(r.kind, r.body)
	if err != nil {
		return d.malformed(err)
	}
	statement := q.statement(r.time)
	statement.Database = d.tables.fold(statement.Database)
	d.epoch++
	d.stream.proof.delivered(d.stream.current, nil)
	return h.Statement(&statement)
}

func (d *delivery) rows(r record, h Handler) error {
	const noForeignKeyChecks = 0x02
	form, c := rowsForms[r.kind], cursor{rest: r.body}
	t, flags := d.tables.byID[c.uint(tableIDSize)], c.uint(2)
	if t == nil {
		return d.malformed(errMalformed)
	}
	if err := d.define(t, h); err != nil || t.def == nil {
		return err
	}
	images, err := d.images(t, form, &c)
	if err != nil {
		return err
	}
	d.change = Change{Table: t.def, Name: t.name, NoForeignKeyChecks: flags&noForeignKeyChecks != 0}
	for len(images) > 0 {
		if form.before {
			d.before, images, err = decodeImage(t.decoder, d.before, images)
			d.change.Before = d.before
		}
		if form.after && err == nil {
			d.after, images, err = decodeImage(t.decoder, d.after, images)
			d.change.After = d.after
		}
		if err != nil {
			return d.undecodable(t, err)
		}
		d.stream.proof.delivered(d.stream.current, &d.change)
		if err := h.Change(&d.change); err != nil {
			return err
		}
	}
	return nil
}

func decodeImage(decoder *rowimage.Decoder, buffer schema.Row, images []byte) (row schema.Row, rest []byte, err error) {
	row, used, err := decoder.Append(buffer[:0], images)
	if err != nil {
		return nil, nil, err
	}
	return row, images[used:], nil
}

// define asks the handler for a table's definition and keeps the decoder while that stays the same.
func (d *delivery) define(t *tableMap, h Handler) error {
	if t.asked == d.epoch {
		return nil
	}
	def := h.Table(t.name)
	if def != nil && def != t.def {
		types, meta, err := t.layout()
		if err == nil {
			t.decoder, err = rowimage.NewDecoder(def, types, meta)
		}
		if err != nil {
			return d.undecodable(t, err)
		}
	}
	t.asked, t.def = d.epoch, def
	return nil
}

// images reads the rest of a rows event's header and returns its rows, which must be whole.
func (d *delivery) images(t *tableMap, form rowsForm, c *cursor) ([]byte, error) {
	if form.partialJSON {
		return nil, d.halt(t, "an update was logged as a partial JSON edit", "set binlog_row_value_options = '' in the session that wrote it")
	}
	if form.extraData {
		c.take(c.uint(2) - 2)
	}
	columns := c.packed()
	whole := allPresent(c, columns)
	if form.before && form.after {
		whole = allPresent(c, columns) && whole
	}
	if c.err == nil && form.compressed {
		c.rest, c.err = inflateMariaDB(c.rest)
	}
	switch {
	case c.err != nil:
		return nil, d.undecodable(t, c.err)
	case !whole:
		return nil, d.halt(t, "a row was logged without all its columns", "set binlog_row_image = 'FULL' in the session that wrote it")
	}
	return c.rest, nil
}

func allPresent(c *cursor, columns uint64) bool {
	for i, b := range c.take((columns + 7) / 8) {
		if uint64(bits.TrailingZeros8(^b)) < min(columns-uint64(i)*8, 8) {
			return false
		}
	}
	return true
}

func (d *delivery) undecodable(t *tableMap, err error) error {
	if f, ok := fault.As(err); ok {
		return fault.Halt(d.locate(t, f.Cause), f.Remedy)
	}
	return fault.Halt(d.locate(t, "a row cannot be decoded: "+err.Error()), d.recopy(t))
}

func (d *delivery) halt(t *tableMap, cause, prevention string) error {
	return fault.Halt(d.locate(t, cause), prevention+", then "+d.recopy(t))
}

func (d *delivery) locate(t *tableMap, cause string) string {
	return fmt.Sprintf("table %s, in the transaction after %s on %s: %s", t.name, d.stream.position(), d.stream.source.endpoint, cause)
}

func (d *delivery) recopy(t *tableMap) string {
	id := t.name.String()
	if t.name.DB == d.tables.fold(d.stream.source.endpoint.Database) {
		id = t.name.Table
	}
	return fmt.Sprintf("run `binsync recopy %s`", id)
}

func (d *delivery) malformed(err error) error {
	if err == nil {
		return nil
	}
	return d.stream.source.explainLog(err, d.stream.position())
}
