package rowsql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/binsync/binsync/internal/sqltext"
	"github.com/binsync/binsync/pkg/schema"
)

func keyIndex(def *schema.Table) schema.Index {
	for _, index := range def.Indexes {
		if index.Name == def.KeyIndex {
			return index
		}
	}
	return schema.Index{}
}

// descends reports whether the nth key column runs downwards in key order. That order is the
// index's, read in the direction in which its first column ascends.
func descends(def *schema.Table, n int) bool {
	parts := keyIndex(def).Parts
	return n < len(parts) && parts[n].Descending != parts[0].Descending
}

// NeedsSort reports whether the key's index cannot give key order: it holds prefixes, hashes, or
// a column that the server compares otherwise than it indexes it.
//
// The text columns of such a key are ordered by their bytes. Under a collation the server's sorts,
// comparisons and index ranges disagree with each other (ß is ss, but not within a prefix), and a
// chunk would skip rows.
func NeedsSort(def *schema.Table) bool {
	index := keyIndex(def)
	return index.Type == "HASH" || slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool {
		c := &def.Columns[part.Column]
		return part.Prefix > 0 || indexedPadded(c) || isWideSet(c)
	})
}

// indexedPadded reports whether c is a NO PAD CHAR of MariaDB's, which is indexed with its padding
// and compared without.
func indexedPadded(c *schema.Column) bool {
	return c.DataType == "char" && strings.Contains(c.Collation, "_nopad_")
}

// isWideSet reports whether c is a SET with more members than a double, as which it is compared, has bits.
func isWideSet(c *schema.Column) bool { return c.Kind == schema.Set && len(c.Labels) > 53 }

func ordersByBytes(def *schema.Table, c *schema.Column) bool {
	return c.Kind == schema.Text && NeedsSort(def)
}

func appendBytes(dst []byte, alias string, c *schema.Column) []byte {
	return append(AppendRead(append(dst, "CAST("...), alias, c), " AS BINARY)"...)
}

// AppendOrder appends an ORDER BY clause for key order, or for its reverse.
func AppendOrder(dst []byte, alias string, def *schema.Table, reverse bool) []byte {
	dst = append(dst, " ORDER BY "...)
	for n, column := range def.Key {
		dst = appendSeparator(dst, n, ",")
		if c := &def.Columns[column]; ordersByBytes(def, c) {
			dst = appendBytes(dst, alias, c)
		} else {
			dst = appendCompared(dst, alias, c, nil)
		}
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

// appendBound spells a tuple comparison out, as a>1 OR a=1 AND (b>2), since the server does not
// use an index for (a,b)>(1,2).
func appendBound(dst []byte, alias string, def *schema.Table, key schema.Key, lower bool) []byte {
	for n, column := range def.Key {
		var v schema.Value
		v, key = key.Next()
		c, last := &def.Columns[column], n == len(def.Key)-1
		operator := "<"
		if lower != descends(def, n) {
			operator = ">"
		}
		if last && !lower {
			operator += "="
		}
		dst = appendComparison(append(dst, '('), alias, def, c, operator, v)
		if !last {
			dst = append(appendComparison(append(dst, " OR "...), alias, def, c, "=", v), " AND "...)
		}
	}
	for range def.Key {
		dst = append(dst, ')')
	}
	return dst
}

func appendComparison(dst []byte, alias string, def *schema.Table, c *schema.Column, operator string, v schema.Value) []byte {
	if ordersByBytes(def, c) {
		return sqltext.AppendHex(append(appendBytes(dst, alias, c), operator...), v)
	}
	dst = appendCompared(dst, alias, c, v)
	if count := ordinals(c); count > 0 {
		if bound, err := strconv.Atoi(string(v)); err == nil {
			return appendOrdinals(dst, count, operator, bound)
		}
	}
	return AppendOperand(append(dst, operator...), c, v)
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

func appendOrdinals(dst []byte, count int, operator string, bound int) []byte {
	dst = append(dst, " IN ("...)
	listed := 0
	for n := range count {
		if strings.ContainsRune(operator, rune("<=>"[cmp.Compare(n, bound)+1])) {
			dst = appendNumber(appendSeparator(dst, listed, ","), n)
			listed++
		}
	}
	if listed == 0 {
		dst = append(dst, "NULL"...)
	}
	return append(dst, ')')
}
