package ddl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

// longNumber has more digits than a server prints of a FLOAT default.
var longNumber = regexp.MustCompile(`(\d\.?){7}`)

// whyCopy says why the same change, made to a target, might not leave the source's rows there. It is empty if it will.
func whyCopy(change *schema.Change, statement string) string {
	before, after := change.Before, change.After
	sameKey := slices.EqualFunc(before.Key, after.Key, func(from, to int) bool {
		return change.Successor(before.Columns[from].Name) == to && sameBytes(before.Columns[from], after.Columns[to])
	})
	if !sameKey {
		return "its key changed"
	}
	for i, from := range change.Predecessors() {
		switch column := after.Columns[i]; {
		case column.Generated:
		case from < 0 && !fillsAlike(column, statement):
			return "each server fills column " + column.Name + " in its own way"
		case from >= 0 && !keepsValues(before.Columns[from], column):
			return "the source may have changed the values of column " + column.Name
		}
	}
	return ""
}

// sameBytes reports whether saved keys still name the same rows, in the same order.
func sameBytes(old, column schema.Column) bool {
	return old.Kind == column.Kind && old.Collation == column.Collation && old.Scale == column.Scale && keepsValues(old, column)
}

func fillsAlike(c schema.Column, statement string) bool {
	switch {
	case c.AutoIncrement:
		return false
	case c.Default == "":
		// Only the plainest types have the same implicit default everywhere.
		return c.Nullable || c.Kind != schema.Timestamp && c.Kind != schema.JSON && (c.Kind != schema.Binary || c.Length > 0)
	case c.DataType == "float":
		return isConstant(c.Default) && !longNumber.MatchString(statement)
	}
	return isConstant(c.Default)
}

func isConstant(initial string) bool {
	return !strings.HasPrefix(initial, "(") && !strings.HasPrefix(strings.ToUpper(initial), "CURRENT_TIMESTAMP")
}

// keepsValues also passes a narrowing that a strict target either makes without loss or rejects.
func keepsValues(old, column schema.Column) bool {
	if column.AutoIncrement && !old.AutoIncrement || old.Virtual || old.Nullable && !column.Nullable && column.Kind == schema.Timestamp {
		return false
	}
	narrows := old.Kind == schema.Int && column.Kind == schema.Int ||
		old.DataType == "varchar" && column.DataType == "varchar" && old.Charset == column.Charset
	return old.SameType(column) || old.FitsIn(column) || narrows
}
