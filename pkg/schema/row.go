package schema

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Value is one column's value. It is nil for NULL, and empty but not nil for an empty string.
// The same stored value has the same bytes whether it came from a SELECT or from the binlog:
//
//	Int, Year            decimal digits without padding; the zero year is 0
//	Decimal              the server's text, with Scale fraction digits and no padding
//	Float                the value as a float64, in strconv's shortest 'e' form
//	Bit, Enum, Set       the unsigned number (an Enum's index, a Set's mask) in decimal digits
//	Date, Time, ...      the server's text, with Scale fraction digits; a Timestamp in UTC
//	Text                 the bytes in the column's character set; CHAR without trailing spaces
//	Binary               the stored bytes; a fixed-length value with its padding
//	JSON                 canonical JSON text, with tags where text would lose a type (see mysqljson)
//
// A virtual column that is not part of the key is NULL.
type Value = []byte

// Row is a table's values in column order, framed as in the MySQL text protocol so that a SELECT's
// rows pass through unparsed.
type Row []byte

// Key is a tuple of values, usually those of Table.Key, framed like a Row.
type Key = Row

// First bytes of a framed value that are not its length.
const (
	nullMark   = 0xfb
	twoBytes   = 0xfc
	threeBytes = 0xfd
	eightBytes = 0xfe
)

// Append adds a value to the row.
func (r Row) Append(v Value) Row {
	switch n := len(v); {
	case v == nil:
		return append(r, nullMark)
	case n < nullMark:
		r = append(r, byte(n))
	case n < 1<<16:
		r = append(r, twoBytes, byte(n), byte(n>>8))
	case n < 1<<24:
		r = append(r, threeBytes, byte(n), byte(n>>8), byte(n>>16))
	default:
		r = binary.LittleEndian.AppendUint64(append(r, eightBytes), uint64(n))
	}
	return append(r, v...)
}

// Next splits off the first value of a row that is not empty.
func (r Row) Next() (Value, Row) {
	start, n := 1, int(r[0])
	switch r[0] {
	case nullMark:
		return nil, r[1:]
	case twoBytes:
		start, n = 3, int(binary.LittleEndian.Uint16(r[1:]))
	case threeBytes:
		start, n = 4, int(r[1])|int(r[2])<<8|int(r[3])<<16
	case eightBytes:
		start, n = 9, int(binary.LittleEndian.Uint64(r[1:]))
	}
	end := start + n
	return r[start:end:end], r[end:]
}

// Split returns the row's values in the memory of scratch. They point into the row.
func (r Row) Split(scratch []Value) []Value {
	values := scratch[:0]
	for len(r) > 0 {
		var v Value
		v, r = r.Next()
		values = append(values, v)
	}
	return values
}

// Pick appends the given columns of values to the row.
func (r Row) Pick(values []Value, columns []int) Row {
	for _, c := range columns {
		r = r.Append(values[c])
	}
	return r
}

// DescribeKey renders a key for a message, as in "id=7, region="north"".
func (t *Table) DescribeKey(key Key) string {
	parts := make([]string, len(t.Key))
	for i, v := range key.Split(nil) {
		column := &t.Columns[t.Key[i]]
		parts[i] = column.Name + "=" + column.Describe(v)
	}
	return strings.Join(parts, ", ")
}

// Describe renders a value for a message, shortened if it is long.
func (c *Column) Describe(v Value) string {
	const longest = 80
	switch {
	case v == nil:
		return "NULL"
	case c.Kind == Binary || !utf8.Valid(v):
		if len(v) > longest/2 {
			return "0x" + hex.EncodeToString(v[:longest/2]) + "…"
		}
		return "0x" + hex.EncodeToString(v)
	case c.Kind != Text && c.Kind != JSON:
		return string(v)
	case len(v) > longest:
		return strconv.Quote(strings.ToValidUTF8(string(v[:longest]), "")) + "…"
	}
	return strconv.Quote(string(v))
}
