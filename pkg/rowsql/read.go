// Package rowsql builds the SQL that reads, finds and writes rows, and runs the writes.
package rowsql

import (
	"strconv"
	"strings"

	"github.com/binsync/binsync/internal/sqltext"
	"github.com/binsync/binsync/pkg/schema"
)

// AppendColumn appends a column's name, after its table's alias unless that is empty.
func AppendColumn(dst []byte, alias string, c *schema.Column) []byte {
	if alias != "" {
		dst = append(append(dst, alias...), '.')
	}
	return sqltext.AppendIdentifier(dst, c.Name)
}

// AppendRead appends the expression that yields a column's schema.Value on a mysqlconn.Raw
// connection. Only a Float and a JSON document still need their canonical spelling.
func AppendRead(dst []byte, alias string, c *schema.Column) []byte {
	before, after := "", ""
	switch {
	case c.Kind == schema.Float: // a bare FLOAT is printed with six digits
		after = "*1e0"
	case c.Kind == schema.Bit, c.Kind == schema.Enum, c.Kind == schema.Set:
		before, after = "CAST(", " AS UNSIGNED)"
	case c.StoredScale > c.Scale: // digits that are not zero stay, so the value reads as different
		zeros := strings.Repeat("0", c.StoredScale-c.Scale)
		if c.Scale == 0 {
			zeros = "." + zeros
		}
		if before, after = "REPLACE(CONCAT(", ",'|'),'"+zeros+"|','')"; c.ZeroFill {
			after = "+0" + after
		}
	case c.Kind == schema.Year, c.ZeroFill:
		after = "+0"
	case converts(c):
		before, after = "CONVERT(", " USING "+c.Charset+")"
	case c.DataType == "uuid", c.DataType == "inet4", c.DataType == "inet6":
		before, after = "CAST(", " AS BINARY)"
	}
	return append(AppendColumn(append(dst, before...), alias, c), after...)
}

// converts reports whether the table keeps the column in another character set than its values are in.
func converts(c *schema.Column) bool { return c.Kind == schema.Text && c.StoredCharset != "" }

func appendTable(dst []byte, name schema.Name) []byte {
	return sqltext.AppendIdentifier(append(sqltext.AppendIdentifier(dst, name.DB), '.'), name.Table)
}

// AppendKeyHint appends the hint that holds the optimizer to the table's key.
func AppendKeyHint(dst []byte, def *schema.Table) []byte {
	return append(sqltext.AppendIdentifier(append(dst, " FORCE INDEX ("...), def.KeyIndex), ')')
}

func appendNumber(dst []byte, n int) []byte { return strconv.AppendInt(dst, int64(n), 10) }
