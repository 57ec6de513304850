// Package rowimage decodes the row images of a binlog into the bytes that a SELECT gives for the
// same stored row.
package rowimage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

var (
	errShort   = errors.New("the row image ends early")
	errInvalid = errors.New("the bytes are no value of the column's type")
)

// Decoder decodes the images of one table. It serves one goroutine at a time.
type Decoder struct {
	def      *schema.Table
	fields   []field
	scratch  []byte
	inflater inflater
}

// keptScratch is the most that a Decoder keeps of the memory that a large value needed.
const keptScratch = 64 << 10

// NewDecoder checks a table map's column types and metadata, as go-mysql parses them, against def.
func NewDecoder(def *schema.Table, types []byte, meta []uint16) (*Decoder, error) {
	if extra := len(types) - len(def.Columns); extra < 0 || extra > hiddenColumns(def) || len(meta) != len(types) {
		return nil, misfit(def, fmt.Sprintf("has %d columns, not %d", len(types), len(def.Columns)))
	}
	d := &Decoder{def: def, fields: make([]field, len(types))}
	for i := range types {
		column := &hashColumn
		if i < len(def.Columns) {
			column = &def.Columns[i]
		}
		if oldFractional(column, types[i]) {
			return nil, fault.Halt(
				fmt.Sprintf("column %s of %s is stored in MariaDB 5.3's time format, which the binlog does not describe", column.Name, def.Name),
				fmt.Sprintf("with mysql56_temporal_format=ON run `ALTER TABLE %s FORCE` on the source, then `binsync recopy %s`", def.Name.SQL(), def.Name.Table))
		}
		f, fits := describe(column, types[i], meta[i])
		if !fits {
			return nil, misfit(def, fmt.Sprintf("has type %d (metadata %d) where column %s is %s", types[i], meta[i], column.Name, column.Type))
		}
		f.virtual = column.Virtual && !slices.Contains(def.Key, i)
		d.fields[i] = f
	}
	return d, nil
}

// hashColumn is what MariaDB adds to the end of a row for each unique key that is too long for a B-tree.
var hashColumn = schema.Column{Name: "DB_ROW_HASH", Kind: schema.Int, DataType: "bigint", Type: "bigint", Virtual: true}

func hiddenColumns(def *schema.Table) int {
	n := 0
	for _, index := range def.Indexes {
		if index.Unique && index.Type == "HASH" {
			n++
		}
	}
	return n
}

func misfit(def *schema.Table, how string) error {
	return fault.Halt(fmt.Sprintf("a binlog row of %s %s, so the table was changed without a logged statement", def.Name, how),
		fmt.Sprintf("run `binsync recopy %s`", def.Name.Table))
}

// Append decodes the full image at the start of image, NULL bitmap first, and returns how many
// bytes it took.
func (d *Decoder) Append(dst schema.Row, image []byte) (row schema.Row, used int, err error) {
	used = (len(d.fields) + 7) / 8
	if len(image) < used {
		return dst, 0, d.damaged(0, errShort)
	}
	row = dst
	for i := range d.fields {
		f := &d.fields[i]
		var value schema.Value
		if image[i/8]&(1<<(i%8)) == 0 {
			stored, n := f.cut(image[used:])
			if stored == nil {
				return dst, 0, d.damaged(i, errShort)
			}
			used += n
			if value, err = d.value(f, stored); err != nil {
				return dst, 0, d.damaged(i, err)
			}
		}
		if i < len(d.def.Columns) {
			row = row.Append(value)
		}
	}
	if cap(d.scratch) > keptScratch {
		d.scratch = nil
	}
	return row, used, nil
}

func (d *Decoder) damaged(field int, err error) error {
	column := d.def.Columns[min(field, len(d.def.Columns)-1)].Name
	return fault.Halt(fmt.Sprintf("cannot decode column %s of a binlog row of %s: %v", column, d.def.Name, err),
		fmt.Sprintf("run `binsync recopy %s`", d.def.Name.Table))
}
