package rowsql

import (
	"strconv"

	"github.com/binsync/binsync/pkg/schema"
)

// descends reports whether the nth key column runs downwards in key order. That order is the
// index's, read in the direction in which its first column ascends.
func descends(def *schema.Table, n int) bool {
	for _, index := range def.Indexes {
		if index.Name == def.KeyIndex && n < len(index.Parts) {
			return index.Parts[n].Descending != index.Parts[0].Descending
		}
	}
	return false
}

// AppendOrder appends an ORDER BY clause for key order, or for its reverse.
func AppendOrder(dst []byte, alias string, def *schema.Table, reverse bool) []byte {
	dst = append(dst, " ORDER BY "...)
	for n, column := range def.Key {
		dst = AppendColumn(appendSeparator(dst, n, ","), alias, &def.Columns[column])
		if descends(def, n) != reverse {
			dst = append(dst, " DESC"...)
		}
	}
	return dst
}

// AppendRange appends a condition for the rows past after and up to through in key order. A nil
// bound is open.
func AppendRange(dst []byte, alias string, def *schema.Table, after, through schema.Key) []byte {
	if after == nil && through == nil {
		return append(dst, "TRUE"...)
	}
	if after != nil {
		dst = appendBound(dst, alias, def, after, true)
	}
	if after != nil && through != nil {
		dst = append(dst, " AND "...)
	}
	if through != nil {
		dst = appendBound(dst, alias, def, through, false)
	}
	return dst
}

// appendBound spells a tuple comparison out, as a>1 OR (a=1 AND (b>2)), since the server does not
// use an index for (a,b)>(1,2).
func appendBound(dst []byte, alias string, def *schema.Table, key schema.Key, lower bool) []byte {
	for n, column := range def.Key {
		var v schema.Value
		v, key = key.Next()
		c, last := &def.Columns[column], n == len(def.Key)-1
		dst = appendInequality(append(dst, '('), alias, c, v, lower != descends(def, n), last && !lower)
		if !last {
			dst = append(appendEquality(append(dst, " OR "...), alias, c, v), " AND "...)
		}
	}
	for range def.Key {
		dst = append(dst, ')')
	}
	return dst
}

func appendInequality(dst []byte, alias string, c *schema.Column, v schema.Value, greater, orEqual bool) []byte {
	dst = appendCompared(dst, alias, c)
	if count := ordinals(c); count > 0 {
		if n, err := strconv.Atoi(string(v)); err == nil {
			return appendOrdinals(dst, n, count, greater, orEqual)
		}
	}
	if greater {
		dst = append(dst, '>')
	} else {
		dst = append(dst, '<')
	}
	if orEqual {
		dst = append(dst, '=')
	}
	return AppendOperand(dst, c, v)
}

// ordinals counts the values of an ENUM or SET if they are few enough to list, and is otherwise 0.
// An index on such a column serves equalities only.
func ordinals(c *schema.Column) int {
	const mostBits = 10
	switch {
	case c.Kind == schema.Enum && len(c.Labels) < 1<<mostBits:
		return len(c.Labels) + 1
	case c.Kind == schema.Set && len(c.Labels) <= mostBits:
		return 1 << len(c.Labels)
	}
	return 0
}

func appendOrdinals(dst []byte, bound, count int, greater, orEqual bool) []byte {
	dst = append(dst, " IN ("...)
	listed := 0
	for n := range count {
		if n == bound && orEqual || n != bound && n > bound == greater {
			dst = appendNumber(appendSeparator(dst, listed, ","), n)
			listed++
		}
	}
	if listed == 0 {
		dst = append(dst, "NULL"...)
	}
	return append(dst, ')')
}

// appendCompared appends a column as the left side of a comparison.
func appendCompared(dst []byte, alias string, c *schema.Column) []byte {
	const exactBits = 53 // a SET is compared with a number as a double
	if c.Kind == schema.Set && len(c.Labels) > exactBits {
		return AppendRead(dst, alias, c)
	}
	return AppendColumn(dst, alias, c)
}

func appendEquality(dst []byte, alias string, c *schema.Column, v schema.Value) []byte {
	return AppendOperand(append(appendCompared(dst, alias, c), '='), c, v)
}

// AppendIn appends a condition for the rows whose given columns equal one of the tuples.
func AppendIn(dst []byte, alias string, def *schema.Table, columns []int, tuples []schema.Key) []byte {
	if len(tuples) == 0 {
		return append(dst, "FALSE"...)
	}
	if len(columns) == 1 {
		c := &def.Columns[columns[0]]
		dst = append(appendCompared(dst, alias, c), " IN ("...)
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
			dst = appendEquality(appendSeparator(dst, n, " AND "), alias, &def.Columns[column], v)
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
