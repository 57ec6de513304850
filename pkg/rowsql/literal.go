package rowsql

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/binsync/binsync/internal/sqltext"
	"github.com/binsync/binsync/pkg/schema"
)

func isNumeric(kind schema.Kind) bool {
	switch kind {
	case schema.Int, schema.Decimal, schema.Float, schema.Bit, schema.Enum, schema.Set, schema.Year:
		return true
	default:
		return false
	}
}

// appendNumeric appends a number without quotes, with which the server would read an ENUM's label,
// a BIT's bytes or another year. Anything else, as a computed value may be, stays quoted text.
func appendNumeric(dst []byte, v schema.Value) []byte {
	digit := false // whether the byte before was one
	for i, c := range v {
		switch {
		case '0' <= c && c <= '9':
			digit = true
		case (c == '.' || c == 'e') && digit, (c == '-' || c == '+') && (i == 0 || v[i-1] == 'e'):
			digit = false
		default:
			return sqltext.AppendString(dst, v)
		}
	}
	if !digit {
		return sqltext.AppendString(dst, v)
	}
	return append(dst, v...)
}

// AppendOperand appends a value to compare its column with, on any connection.
func AppendOperand(dst []byte, c *schema.Column, v schema.Value) []byte {
	switch {
	case v == nil:
		return append(dst, "NULL"...)
	case isNumeric(c.Kind):
		return appendNumeric(dst, v)
	case c.Kind == schema.Text:
		return sqltext.AppendHex(append(appendIntroducer(dst, c), ' '), v)
	case c.Kind == schema.Binary:
		return sqltext.AppendHex(append(dst, "_binary "...), v)
	}
	return sqltext.AppendUTF8(dst, v)
}

func appendIntroducer(dst []byte, c *schema.Column) []byte {
	return append(append(dst, '_'), c.Charset...)
}

// format is how a column's values are written.
type format uint8

const (
	asGenerated format = iota // not at all
	asBytes
	asNumber
	asOrdinal // a number that LOAD DATA must not pass on as text: ENUM, SET and BIT
	asYear
	asForeignText // in another character set than the table's
	asDocument
)

// field is a column as a Writer sees it.
type field struct {
	*schema.Column
	format  format
	counted bool // may be AUTO_INCREMENT
	// A FLOAT(M,D) stores its greatest value, such as 99999999.99, as the nearest float, which it
	// may then refuse as too great. These are that float, and the number that produces it.
	overflow, greatest []byte
}

func newField(c *schema.Column) field {
	f := field{Column: c, format: asBytes}
	switch {
	case c.Generated:
		f.format = asGenerated
	case c.Kind == schema.Enum, c.Kind == schema.Set, c.Kind == schema.Bit:
		f.format = asOrdinal
	case c.Kind == schema.Year:
		f.format = asYear
	case c.Kind == schema.JSON:
		f.format = asDocument
	case converts(c):
		f.format = asForeignText
	case isNumeric(c.Kind):
		f.format = asNumber
	}
	if hasGreatest(c) {
		f.findGreatest()
	}
	return f
}

func hasGreatest(c *schema.Column) bool { return strings.HasPrefix(c.Type, "float(") }

func (f *field) findGreatest() {
	var digits, scale int
	if _, err := fmt.Sscanf(f.Type, "float(%d,%d)", &digits, &scale); err != nil || scale > digits {
		return
	}
	greatest := "0" + strings.Repeat("9", digits-scale) + "." + strings.Repeat("9", scale) + "0"
	if wide, err := strconv.ParseFloat(greatest, 64); err == nil {
		f.overflow = strconv.AppendFloat(nil, float64(float32(wide)), 'e', -1, 64)
		f.greatest = strconv.AppendFloat([]byte("-"), wide, 'e', -1, 64)
	}
}

// number returns the number that makes the column store v.
func (f *field) number(v schema.Value) []byte {
	switch {
	case f.overflow == nil || len(v) == 0:
		return v
	case string(v) == string(f.overflow):
		return f.greatest[1:]
	case v[0] == '-' && string(v[1:]) == string(f.overflow):
		return f.greatest
	}
	return v
}

// appendVariable appends the name of the user variable for the column with that index.
func appendVariable(dst []byte, column int) []byte {
	return appendNumber(append(dst, "@binsync_"...), column)
}

// appendFromVariable appends the expression that turns the bytes in the column's variable into its value.
func (f *field) appendFromVariable(dst []byte, column int) []byte {
	switch f.format {
	case asOrdinal:
		return append(appendVariable(append(dst, "CAST("...), column), " AS UNSIGNED)"...)
	case asDocument:
		return append(appendVariable(append(dst, "CONVERT("...), column), " USING utf8mb4)"...)
	case asForeignText:
		dst = append(appendVariable(append(dst, "CONVERT("...), column), " USING "...)
		return append(append(dst, f.Charset...), ')')
	default:
		return appendVariable(dst, column)
	}
}
