package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// ColumnEdit renames, drops or adds one column.
type ColumnEdit struct {
	Name    string
	Rename  string
	Drop    bool
	AddType string // makes Name a new column; text is utf8mb4 unless the type says otherwise
}

// Reshape returns the table with its columns edited. Renames happen at once, so two names can swap, and added columns
// go last. A dropped column takes its unique keys, foreign keys and checks with it, and leaves its other indexes.
func (t *Table) Reshape(edits []ColumnEdit) (*Table, error) {
	if len(edits) == 0 {
		return t, nil
	}
	o, err := t.outline()
	if err != nil {
		return nil, err
	}
	var problems []error
	var added []columnClause
	renames := map[string]string{}
	for _, edit := range edits {
		var err error
		switch at := t.ColumnIndex(edit.Name); {
		case edit.AddType != "":
			var column columnClause
			column, err = o.newColumn(edit)
			added = append(added, column)
		case at < 0:
			err = errors.New("the table has no such column")
		case edit.Drop && slices.Contains(t.Key, at):
			err = errors.New("it is part of the key that identifies a row, and cannot be dropped")
		case edit.Drop:
			o.dropColumn(edit.Name)
		case edit.Rename != "":
			renames[strings.ToLower(edit.Name)] = edit.Rename
		}
		problems = append(problems, t.badEdit(edit.Name, err))
	}
	for _, edit := range edits {
		if edit.Drop {
			problems = append(problems, t.badEdit(edit.Name, o.stillNeeds(edit.Name)))
		}
	}
	o.renameColumns(t.Name, renames)
	o.columns = append(o.columns, added...)
	for i, column := range o.columns {
		if o.columnIndex(column.name) != i {
			problems = append(problems, t.badEdit(column.name, errors.New("two columns would have this name")))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return o.table(t)
}

func (t *Table) badEdit(column string, err error) error {
	if err == nil {
		return nil
	}
	return fault.Config(fmt.Sprintf("column %s of %s: %v", column, t.Name, err), "correct the table's `columns` in the config")
}

func (o *outline) columnIndex(name string) int {
	return slices.IndexFunc(o.columns, func(c columnClause) bool { return strings.EqualFold(c.name, name) })
}

func (o *outline) newColumn(edit ColumnEdit) (columnClause, error) {
	typ := sqltoken.Unwrap(edit.AddType, sqltoken.Mode{})
	c := read("(" + typ + ") .")
	if len(c.List()) != 1 || c.Rest() != "." || hasWord(typ, ";", "KEY", "UNIQUE", "AS", "REFERENCES", "AUTO_INCREMENT") {
		return columnClause{name: edit.Name}, fmt.Errorf("%q is not a plain column type", edit.AddType)
	}
	collation := o.option("COLLATE")
	if charsetOf(collation) != "utf8mb4" {
		collation = "utf8mb4_general_ci"
	}
	clause := parseColumn(read(Quote(edit.Name)+" "+typ), collation, Collations{"utf8mb4": collation})
	_, err := clause.column()
	return clause, err
}

func (o *outline) dropColumn(name string) {
	uses := func(sql string) bool { return mentions(sql, name) }
	o.columns = slices.DeleteFunc(o.columns, func(c columnClause) bool { return strings.EqualFold(c.name, name) })
	o.checks = slices.DeleteFunc(o.checks, func(c clause) bool { return uses(c.text) })
	o.foreignKeys = slices.DeleteFunc(slices.Clone(o.foreignKeys), func(k ForeignKey) bool { return uses(quoteList(k.Columns)) })
	var indexes []indexClause
	for _, index := range o.indexes {
		before := len(index.parts)
		index.parts = slices.DeleteFunc(index.parts, uses)
		if len(index.parts) == before || len(index.parts) > 0 && index.kind != "UNIQUE" {
			indexes = append(indexes, index)
		}
	}
	o.indexes = indexes
}

func (o *outline) stillNeeds(dropped string) error {
	for _, column := range o.columns {
		if mentions(words(column.lead, column.initial, column.tail), dropped) {
			return fmt.Errorf("it cannot be dropped while column %s is computed from it", column.name)
		}
	}
	if renameInPartitions(o.partitions, map[string]string{strings.ToLower(dropped): "?"}) != o.partitions {
		return errors.New("it cannot be dropped, since the table is partitioned by it")
	}
	return nil
}

// renameColumns takes old names in lower case.
func (o *outline) renameColumns(self Name, renames map[string]string) {
	for i := range o.columns {
		c := &o.columns[i]
		c.name = cmp.Or(renames[strings.ToLower(c.name)], c.name)
		c.lead, c.initial, c.tail = renameIn(c.lead, renames), renameIn(c.initial, renames), renameIn(c.tail, renames)
	}
	for _, index := range o.indexes {
		for i, part := range index.parts {
			index.parts[i] = renameIn(part, renames)
		}
	}
	for i := range o.checks {
		o.checks[i].text = renameIn(o.checks[i].text, renames)
	}
	o.foreignKeys = slices.Clone(o.foreignKeys)
	for i := range o.foreignKeys {
		key := &o.foreignKeys[i]
		key.Columns = Renamed(key.Columns, renames)
		if key.Parent == self {
			key.ParentColumns = Renamed(key.ParentColumns, renames)
		}
	}
	o.partitions = renameInPartitions(o.partitions, renames)
}

// Renamed returns the columns' new names. The keys of renames are old names in lower case.
func Renamed(columns []string, renames map[string]string) []string {
	renamed := make([]string, len(columns))
	for i, name := range columns {
		renamed[i] = cmp.Or(renames[strings.ToLower(name)], name)
	}
	return renamed
}

// renameIn relies on the server quoting every column in an expression.
func renameIn(sql string, renames map[string]string) string {
	return sqltoken.Replace(sql, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		if c.Peek().Kind != sqltoken.Quoted {
			return ""
		}
		return takeRenamed(c, renames)
	})
}

// renameInPartitions also looks at bare words, which is how 5.7 prints the columns of a partitioning.
func renameInPartitions(sql string, renames map[string]string) string {
	inExpression := false
	depth := 0
	return sqltoken.Replace(sql, sqltoken.Mode{}, func(c *sqltoken.Cursor, previous sqltoken.Token) string {
		ahead := *c
		switch token := ahead.Next(); {
		case token.Is("("):
			inExpression = inExpression || depth == 0 && !ahead.Peek().Is("PARTITION")
			depth++
		case token.Is(")"):
			depth--
			inExpression = inExpression && depth > 0
		case inExpression && token.IsName() && !ahead.Peek().Is("(") && !previous.Is("."):
			return takeRenamed(c, renames)
		}
		return ""
	})
}

func takeRenamed(c *sqltoken.Cursor, renames map[string]string) string {
	ahead := *c
	name, found := renames[strings.ToLower(ahead.Name())]
	if found {
		c.Next()
	}
	return Quote(name)
}

func mentions(sql, column string) bool {
	return renameIn(sql, map[string]string{strings.ToLower(column): ""}) != sql
}

// ZoneDependent lists the stored generated columns that read a TIMESTAMP. Each row's value then
// follows the time zone of the session that wrote it.
func (t *Table) ZoneDependent() (names []string) {
	isInstant := func(c Column) bool { return c.Kind == Timestamp }
	if !slices.ContainsFunc(t.Columns, isInstant) || !slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Generated }) {
		return nil
	}
	o, err := t.outline()
	if err != nil {
		return nil
	}
	zoned := slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return !isInstant(c) })
	for i, c := range t.Columns { // a generated column can read only earlier generated ones
		expression := words(o.columns[i].lead, o.columns[i].tail)
		if !c.Generated || isInstant(c) || !slices.ContainsFunc(zoned, func(read Column) bool { return mentions(expression, read.Name) }) {
			continue
		}
		if zoned = append(zoned, c); !c.Virtual {
			names = append(names, c.Name)
		}
	}
	return names
}

// Feeds reports whether a generated column, a default or the partitioning is computed from the column.
func (t *Table) Feeds(column int) bool {
	o, err := t.outline()
	return err != nil || o.stillNeeds(t.Columns[column].Name) != nil
}
