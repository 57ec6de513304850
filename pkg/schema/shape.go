package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
)

const systemVersioning = "WITH SYSTEM VERSIONING"

// The rows of these engines live elsewhere, and change without this table's name in the binlog.
var indirectEngines = []string{"FEDERATED", "MRG_MYISAM", "BLACKHOLE", "SPIDER", "CONNECT"}

// Unsupported returns the reasons why the table cannot be synced exactly, or nil.
func (t *Table) Unsupported() error {
	var problems []error
	refuse := func(cause, remedy string) {
		problems = append(problems, fault.Halt(fmt.Sprintf("table %s %s", t.Name, cause), remedy))
	}
	if len(t.Key) == 0 {
		refuse("has neither a primary key nor a unique key on NOT NULL columns, so its rows cannot be told apart", t.addKeySQL())
	}
	if hasPhrase(t.Create, "WITH", "SYSTEM", "VERSIONING") {
		refuse("is system-versioned, and its history cannot be written to a target", "exclude it, or run ALTER TABLE "+t.Name.SQL()+" DROP SYSTEM VERSIONING")
	}
	if slices.Contains(indirectEngines, strings.ToUpper(t.Engine)) {
		refuse("uses the "+t.Engine+" engine, which does not hold its own rows", "exclude it, and sync the tables that hold them")
	}
	if len(t.UnreadLabels) > 0 {
		refuse(`shows "?" in the labels of `+strings.Join(t.UnreadLabels, ", ")+", which may stand for a character that only a temporary table can reveal",
			"GRANT CREATE TEMPORARY TABLES ON "+Quote(t.Name.DB)+".* to binsync's user")
	}
	return errors.Join(problems...)
}

func (t *Table) addKeySQL() string {
	alter := "ALTER TABLE " + t.Name.SQL()
	if at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.AutoIncrement }); at >= 0 {
		return alter + " ADD PRIMARY KEY (" + Quote(t.Columns[at].Name) + ")"
	}
	name := "id"
	for t.ColumnIndex(name) >= 0 {
		name = "row_" + name
	}
	return alter + " ADD COLUMN " + Quote(name) + " BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY"
}

// SameShape reports whether two tables, on any server versions, have the same columns, key and unique keys.
// Unique keys count because a row that one table allows would evict another row from the other.
func (t *Table) SameShape(o *Table) bool {
	return slices.EqualFunc(t.Columns, o.Columns, Column.SameShape) && slices.Equal(t.Key, o.Key) &&
		slices.Equal(t.uniqueKeys(), o.uniqueKeys())
}

// Admits reports whether, by their checks and partitions, a copy of t can hold the rows of live. It looks for what a
// later ALTER would have loosened.
func (t *Table) Admits(live *Table) bool {
	own, ownErr := t.outline()
	other, otherErr := live.outline()
	if ownErr != nil || otherErr != nil {
		return false
	}
	partitions, later := parsePartitioning(own.partitions), parsePartitioning(other.partitions)
	return len(own.checks) <= len(other.checks) && (!partitions.byValue() || partitionNames(partitions.list) == partitionNames(later.list))
}

// SameShape reports whether two columns have the same name and hold the same values in the same way.
func (c Column) SameShape(o Column) bool {
	return strings.EqualFold(c.Name, o.Name) && c.SameType(o) && c.Collation == o.Collation &&
		c.Nullable == o.Nullable && c.Generated == o.Generated && c.Virtual == o.Virtual
}

// SameType reports whether two columns have the same type and character set.
func (c Column) SameType(o Column) bool {
	return c.DataType == o.DataType && c.Length == o.Length && c.Scale == o.Scale && c.Unsigned == o.Unsigned &&
		c.ZeroFill == o.ZeroFill && c.Charset == o.Charset && slices.Equal(c.Labels, o.Labels)
}

// CanReference reports whether servers accept a foreign key from c to parent. Only strings may differ in length.
func (c Column) CanReference(parent Column) bool {
	if c.Kind == Text || c.Kind == Binary {
		return c.Kind == parent.Kind && c.Collation == parent.Collation
	}
	return c.DataType == parent.DataType && c.Unsigned == parent.Unsigned && c.Scale == parent.Scale
}

func (t *Table) uniqueKeys() []string {
	var keys []string
	for _, index := range t.Indexes {
		if index.Unique {
			var key strings.Builder
			for _, part := range index.Parts {
				fmt.Fprintf(&key, "%d(%d) ", part.Column, part.Prefix)
			}
			keys = append(keys, key.String())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
