package rowsql

import (
	"bytes"
	"slices"

	"github.com/binsync/binsync/pkg/schema"
)

// appendCompared appends a column as the left side of a comparison with v, hidden from its index
// where that would give a wrong answer.
func appendCompared(dst []byte, alias string, c *schema.Column, v schema.Value) []byte {
	inexact := isWideSet(c)
	if hasGreatest(c) { // the optimizer knows that no row holds a value past the greatest
		f := newField(c)
		inexact = !bytes.Equal(f.number(v), v)
	}
	if inexact {
		return AppendRead(dst, alias, c)
	}
	return AppendColumn(dst, alias, c)
}

func appendEquality(dst []byte, alias string, c *schema.Column, v schema.Value) []byte {
	return AppendOperand(append(appendCompared(dst, alias, c, v), '='), c, v)
}

// AppendIn appends a condition for the rows whose given columns equal one of the tuples.
func AppendIn(dst []byte, alias string, def *schema.Table, columns []int, tuples []schema.Key) []byte {
	if len(tuples) == 0 {
		return append(dst, "FALSE"...)
	}
	if c := &def.Columns[columns[0]]; len(columns) == 1 && !hasGreatest(c) && !indexedPadded(c) {
		dst = append(appendCompared(dst, alias, c, nil), " IN ("...)
		for i, tuple := range tuples {
			v, _ := tuple.Next()
			dst = AppendOperand(appendSeparator(dst, i, ","), c, v)
		}
		return append(dst, ')')
	}
	dst = append(dst, '(')
	for i, tuple := range tuples {
		dst = appendSeparator(dst, i, " OR ")
		for n, column := range columns {
			var v schema.Value
			v, tuple = tuple.Next()
			c := &def.Columns[column]
			dst = appendEquality(appendSeparator(dst, n, " AND "), alias, c, v)
			if indexedPadded(c) && slices.Equal(columns, def.Key) { // two such keys can compare equal
				dst = appendComparison(append(dst, " AND "...), alias, def, c, "=", v)
			}
		}
	}
	return append(dst, ')')
}

// appendSeparator appends the separator before every item of a list but the first.
func appendSeparator(dst []byte, item int, separator string) []byte {
	if item == 0 {
		return dst
	}
	return append(dst, separator...)
}
