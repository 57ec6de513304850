package rowimage

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/internal/packed"
	"github.com/binsync/binsync/pkg/schema"
)

// MariaDB's types for COMPRESSED columns.
const (
	typeBlobCompressed    = 140
	typeVarcharCompressed = 141
)

// encoding is a way that a value is stored in an image.
type encoding uint8

const (
	verbatim encoding = iota
	padded            // verbatim, without its trailing zero bytes
	compressed
	document
	signed
	unsigned
	bits
	single
	double
	decimal
	year
	date
	time2
	dateTime2
	timestamp2
	// The formats before MySQL 5.6, which a table keeps until it is rebuilt.
	oldTime
	oldDateTime
	oldTimestamp
)

// field says how to find and decode one column's value.
type field struct {
	encoding encoding
	virtual  bool
	prefix   int // bytes of length before the value; 0 if it has a fixed size
	size     int // the fixed size, or the size to pad to
	digits   int // of a decimal
	scale    int
}

// cut returns the stored value at the start of b and the bytes that it takes with its length, or
// nil if b is too short.
func (f *field) cut(b []byte) (stored []byte, n int) {
	size := f.size
	if f.prefix > 0 {
		if len(b) < f.prefix {
			return nil, 0
		}
		size = int(littleEndian(b[:f.prefix]))
	}
	if n = f.prefix + size; n > len(b) {
		return nil, 0
	}
	return b[f.prefix:n], n
}

var integers = map[byte]struct {
	name string
	size int
}{
	mysql.MYSQL_TYPE_TINY: {"tinyint", 1}, mysql.MYSQL_TYPE_SHORT: {"smallint", 2}, mysql.MYSQL_TYPE_INT24: {"mediumint", 3},
	mysql.MYSQL_TYPE_LONG: {"int", 4}, mysql.MYSQL_TYPE_LONGLONG: {"bigint", 8},
}

// describe reads one column of a table map, and reports whether it can be c.
func describe(c *schema.Column, logged byte, meta uint16) (field, bool) {
	high, low := int(meta>>8), int(meta&0xff)
	switch c.Kind {
	case schema.Int:
		f := field{encoding: signed, size: integers[logged].size}
		if c.Unsigned {
			f.encoding = unsigned
		}
		return f, f.size > 0 && integers[logged].name == c.DataType
	case schema.Decimal:
		f := field{encoding: decimal, size: packed.DecimalSize(high, low), digits: high, scale: low}
		return f, logged == mysql.MYSQL_TYPE_NEWDECIMAL && f.size > 0 && low == c.Scale
	case schema.Float:
		if c.DataType == "float" {
			return field{encoding: single, size: 4}, logged == mysql.MYSQL_TYPE_FLOAT
		}
		return field{encoding: double, size: 8}, logged == mysql.MYSQL_TYPE_DOUBLE
	case schema.Bit:
		f := field{encoding: bits, size: high + (low+7)/8}
		return f, logged == mysql.MYSQL_TYPE_BIT && f.size <= 8
	case schema.Enum:
		return field{encoding: unsigned, size: low}, logged == mysql.MYSQL_TYPE_STRING && high == int(mysql.MYSQL_TYPE_ENUM) && low <= 2
	case schema.Set:
		return field{encoding: unsigned, size: low}, logged == mysql.MYSQL_TYPE_STRING && high == int(mysql.MYSQL_TYPE_SET) && low <= 8
	case schema.JSON:
		return field{encoding: document, prefix: int(meta)}, logged == mysql.MYSQL_TYPE_JSON && isPrefix(meta)
	case schema.Text, schema.Binary:
		return describeString(c, logged, meta)
	default:
		return describeTemporal(c, logged, int(meta))
	}
}

func isPrefix(meta uint16) bool { return meta >= 1 && meta <= 4 }

func describeString(c *schema.Column, logged byte, meta uint16) (field, bool) {
	prefixFor := func(longest int) int { return 1 + min(longest>>8, 1) }
	switch logged {
	case mysql.MYSQL_TYPE_VARCHAR:
		return field{prefix: prefixFor(int(meta))}, true
	case typeVarcharCompressed:
		return field{encoding: compressed, prefix: prefixFor(int(meta))}, true
	case mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_GEOMETRY, mysql.MYSQL_TYPE_VECTOR:
		return field{prefix: int(meta)}, isPrefix(meta)
	case typeBlobCompressed:
		return field{encoding: compressed, prefix: int(meta)}, isPrefix(meta)
	case mysql.MYSQL_TYPE_STRING:
		// The two high bits of the length are stored inverted in the byte that holds the real type.
		const lengthBits = 0x30
		realType := byte(meta >> 8)
		longest := int(^realType&lengthBits)<<4 | int(meta&0xff)
		f := field{prefix: prefixFor(longest), size: longest}
		if c.Kind == schema.Binary {
			f.encoding = padded
		}
		return f, realType|lengthBits == mysql.MYSQL_TYPE_STRING
	}
	return field{}, false
}

var temporals = map[byte]struct {
	kind       schema.Kind
	encoding   encoding
	size       int
	fractional bool
}{
	mysql.MYSQL_TYPE_YEAR:       {schema.Year, year, 1, false},
	mysql.MYSQL_TYPE_DATE:       {schema.Date, date, 3, false},
	mysql.MYSQL_TYPE_TIME2:      {schema.Time, time2, 3, true},
	mysql.MYSQL_TYPE_DATETIME2:  {schema.DateTime, dateTime2, 5, true},
	mysql.MYSQL_TYPE_TIMESTAMP2: {schema.Timestamp, timestamp2, 4, true},
	mysql.MYSQL_TYPE_TIME:       {schema.Time, oldTime, 3, false},
	mysql.MYSQL_TYPE_DATETIME:   {schema.DateTime, oldDateTime, 8, false},
	mysql.MYSQL_TYPE_TIMESTAMP:  {schema.Timestamp, oldTimestamp, 4, false},
}

func describeTemporal(c *schema.Column, logged byte, scale int) (field, bool) {
	t, known := temporals[logged]
	if !t.fractional {
		scale = 0
	}
	f := field{encoding: t.encoding, size: t.size + (scale+1)/2, scale: scale}
	return f, known && t.kind == c.Kind && scale == c.Scale && scale <= packed.MaxScale
}

func oldFractional(c *schema.Column, logged byte) bool {
	t := temporals[logged]
	return t.kind == c.Kind && !t.fractional && c.Scale > 0
}
