package mysqljson

import (
	"encoding/binary"
	"math"
)

// The value types of the binary form.
const (
	smallObject = iota
	largeObject
	smallArray
	largeArray
	literalType
	int16Type
	uint16Type
	int32Type
	uint32Type
	int64Type
	uint64Type
	doubleType
	stringType
	opaqueType = 0x0f
)

var (
	literals   = [...]string{"null", "true", "false"}
	fixedSizes = [...]int{
		literalType: 1, int16Type: 2, uint16Type: 2, int32Type: 4, uint32Type: 4, int64Type: 8, uint64Type: 8, doubleType: 8,
	}
)

// AppendBinary appends the document that a row image holds in MySQL's binary form.
func AppendBinary(dst, stored []byte) ([]byte, error) {
	if len(stored) == 0 { // the implicit default of a NOT NULL column, which the server reads as null
		return append(dst, "null"...), nil
	}
	d := binaryDecoder{builder: builder{out: dst}, unread: len(stored)}
	if err := d.value(stored[0], stored[1:], 0); err != nil {
		return dst, err
	}
	return d.finish(), nil
}

type binaryDecoder struct {
	builder
	// unread falls with every byte of table or string that is used. Damaged offsets that point at
	// the same bytes again and again would otherwise make the text grow exponentially.
	unread int
}

func (d *binaryDecoder) spend(n int) bool {
	d.unread -= n
	return d.unread >= 0
}

func (d *binaryDecoder) value(kind byte, b []byte, depth int) error {
	switch {
	case kind <= largeArray:
		return d.container(kind, b, depth+1)
	case kind <= doubleType:
		if len(b) < fixedSizes[kind] {
			return errMalformed
		}
		return d.fixed(kind, b)
	case kind == stringType:
		text, ok := d.counted(b)
		if !ok {
			return errMalformed
		}
		d.string(text)
		return nil
	case kind == opaqueType && len(b) > 0:
		if data, ok := d.counted(b[1:]); ok {
			return d.opaque(b[0], data)
		}
	}
	return errMalformed
}

func (d *binaryDecoder) counted(b []byte) ([]byte, bool) {
	n, width := binary.Uvarint(b)
	if width <= 0 || n > uint64(len(b)-width) {
		return nil, false
	}
	return b[width:][:n], d.spend(int(n))
}

func (d *binaryDecoder) fixed(kind byte, b []byte) error {
	switch kind {
	case literalType:
		if int(b[0]) >= len(literals) {
			return errMalformed
		}
		d.raw(literals[b[0]])
	case int16Type:
		d.signed(int64(int16(binary.LittleEndian.Uint16(b))))
	case uint16Type:
		d.unsigned(uint64(binary.LittleEndian.Uint16(b)))
	case int32Type:
		d.signed(int64(int32(binary.LittleEndian.Uint32(b))))
	case uint32Type:
		d.unsigned(uint64(binary.LittleEndian.Uint32(b)))
	case int64Type:
		d.signed(int64(binary.LittleEndian.Uint64(b)))
	case uint64Type:
		d.unsigned(binary.LittleEndian.Uint64(b))
	default:
		f := math.Float64frombits(binary.LittleEndian.Uint64(b))
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return errMalformed
		}
		d.double(f)
	}
	return nil
}

// container is an object or array: a count and a size, a table of keys if it is an object, a table
// of values, and then the bytes that the tables point to.
type container struct {
	data  []byte
	width int // of a count or an offset
}

func (c container) number(at int) int {
	if c.width == 2 {
		return int(binary.LittleEndian.Uint16(c.data[at:]))
	}
	return int(binary.LittleEndian.Uint32(c.data[at:]))
}

func (d *binaryDecoder) container(kind byte, b []byte, depth int) error {
	c := container{data: b, width: 2}
	if kind == largeObject || kind == largeArray {
		c.width = 4
	}
	if depth > maxDepth || len(b) < 2*c.width {
		return errMalformed
	}
	brackets, keyEntry, valueEntry := "[]", 0, 1+c.width
	if kind <= largeObject {
		brackets, keyEntry = "{}", c.width+2
	}
	count, size := c.number(0), c.number(c.width)
	keys := 2 * c.width
	values := keys + count*keyEntry
	end := values + count*valueEntry
	if size > len(b) || end > size || !d.spend(end) {
		return errMalformed
	}
	c.data = b[:size]
	d.raw(brackets[:1])
	for i := range count {
		if i > 0 {
			d.raw(", ")
		}
		if keyEntry > 0 && !d.key(c, keys+i*keyEntry) {
			return errMalformed
		}
		if err := d.element(c, values+i*valueEntry, depth); err != nil {
			return err
		}
	}
	d.raw(brackets[1:])
	return nil
}

func (d *binaryDecoder) key(c container, entry int) bool {
	offset, length := c.number(entry), int(binary.LittleEndian.Uint16(c.data[entry+c.width:]))
	if offset+length > len(c.data) || !d.spend(length) {
		return false
	}
	d.string(c.data[offset:][:length])
	d.raw(": ")
	return true
}

func (d *binaryDecoder) element(c container, entry, depth int) error {
	kind := c.data[entry]
	if kind >= literalType && kind <= doubleType && fixedSizes[kind] <= c.width {
		return d.fixed(kind, c.data[entry+1:]) // a value that fits takes the place of its offset
	}
	offset := c.number(entry + 1)
	if offset > len(c.data) {
		return errMalformed
	}
	return d.value(kind, c.data[offset:], depth)
}
