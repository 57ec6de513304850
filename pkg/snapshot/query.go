package snapshot

import (
	"slices"
	"strconv"

	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
)

// Query says which rows of a table to read. Key order is that of the key's index, read in the
// direction in which its first column ascends.
type Query struct {
	Table schema.Name
	Def   *schema.Table
	// Joins are LEFT JOINs. The Select columns of each follow the row's own, and are NULL without a match.
	Joins []schema.Join
	// After and Through bound the keys: past the one, up to and including the other. Nil is open.
	After, Through schema.Key
	// If Columns is set, only the rows whose Columns equal one of the tuples of In are read.
	Columns []int
	In      []schema.Key
	// Limit and MaxBytes stop the read; 0 is no limit. With either, rows come in key order. The
	// first row is returned whatever its size.
	Limit, MaxBytes int
	// CheckShape makes the read fail with ErrSchemaChanged unless, after it, the table and the joined
	// ones have the shape of their definitions.
	CheckShape bool
	// CheckLimits adds to that the table's checks and partitions, for rows that a copy of Def has to accept.
	CheckLimits bool
}

const mainAlias = "t0"

func alias(table int) string { return "t" + strconv.Itoa(table) }

// eachColumn calls visit for every value of a result row, with the number of its table.
func (q *Query) eachColumn(visit func(table int, def *schema.Table, column int)) {
	for column := range q.Def.Columns {
		visit(0, q.Def, column)
	}
	for i, join := range q.Joins {
		for _, column := range join.Select {
			visit(i+1, join.Def, column)
		}
	}
}

func (q *Query) appendSelect(dst []byte) []byte {
	separator := "SELECT "
	q.eachColumn(func(table int, def *schema.Table, column int) {
		dst, separator = append(dst, separator...), ","
		if isUnread(def, column) {
			dst = append(dst, "NULL"...)
		} else {
			dst = rowsql.AppendRead(dst, alias(table), &def.Columns[column])
		}
	})
	dst = appendFrom(dst, q.Table, mainAlias)
	if q.Columns == nil || slices.Equal(q.Columns, q.Def.Key) {
		dst = rowsql.AppendKeyHint(dst, q.Def)
	}
	dst = q.appendJoins(dst)
	dst = rowsql.AppendRange(append(dst, " WHERE "...), mainAlias, q.Def, q.After, q.Through)
	if q.Columns != nil {
		dst = rowsql.AppendIn(append(dst, " AND "...), mainAlias, q.Def, q.Columns, q.In)
	}
	if q.Limit > 0 || q.MaxBytes > 0 {
		dst = rowsql.AppendOrder(dst, mainAlias, q.Def, false)
	}
	if q.Limit > 0 {
		dst = strconv.AppendInt(append(dst, " LIMIT "...), int64(q.Limit), 10)
	}
	return dst
}

// isUnread reports whether a column's value is NULL by definition.
func isUnread(def *schema.Table, column int) bool {
	return def.Columns[column].Virtual && !slices.Contains(def.Key, column)
}

func (q *Query) appendJoins(dst []byte) []byte {
	for i, join := range q.Joins {
		from := q.Def
		if join.From > 0 {
			from = q.Joins[join.From-1].Def
		}
		dst = append(dst, " LEFT JOIN "+join.Table.SQL()+" "+alias(i+1)+" ON "...)
		dst = append(rowsql.AppendColumn(dst, alias(i+1), &join.Def.Columns[join.Column]), '=')
		dst = rowsql.AppendColumn(dst, alias(join.From), &from.Columns[join.FromColumn])
	}
	return dst
}

func appendFrom(dst []byte, table schema.Name, alias string) []byte {
	return append(dst, " FROM "+table.SQL()+" "+alias...)
}

// appendKeyList appends SELECT and the key's columns.
func appendKeyList(dst []byte, def *schema.Table) []byte {
	separator := "SELECT "
	for _, column := range def.Key {
		dst, separator = rowsql.AppendRead(append(dst, separator...), mainAlias, &def.Columns[column]), ","
	}
	return dst
}

func appendKeyedFrom(dst []byte, table schema.Name, def *schema.Table) []byte {
	return rowsql.AppendKeyHint(appendFrom(dst, table, mainAlias), def)
}
