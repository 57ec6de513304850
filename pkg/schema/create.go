package schema

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// CreateOptions says how a table's copy differs from it.
type CreateOptions struct {
	Name        Name
	Server      mysqlconn.Server
	ForeignKeys []ForeignKey // those to keep, with their parents' names on that server
	Without     []string     // indexes to leave out for now
	Suffix      string       // keeps constraint names unique within a database
}

// CreateSQL returns the statement that creates the table's copy, with the same collations on every server.
// It is a fault if the server lacks a type or collation that the table needs.
func (t *Table) CreateSQL(options CreateOptions) (string, error) {
	o, err := t.copyOutline(options)
	if err != nil {
		return "", err
	}
	return o.sql(options.Name.SQL()), nil
}

func (t *Table) copyOutline(options CreateOptions) (*outline, error) {
	o, err := t.outline()
	if err != nil {
		return nil, err
	}
	o.indexes = slices.DeleteFunc(o.indexes, func(index indexClause) bool { return slices.Contains(options.Without, index.name) })
	o.foreignKeys = slices.Clone(options.ForeignKeys)
	for i := range o.foreignKeys {
		o.foreignKeys[i].Name = suffixed(o.foreignKeys[i].Name, options.Suffix)
	}
	for i := range o.checks {
		o.checks[i].name = suffixed(o.checks[i].name, options.Suffix)
	}
	return o, o.port(t, options.Server)
}

// suffixed shortens a name that would pass the limit for identifiers, and keeps it distinct.
func suffixed(name, suffix string) string {
	const limit, checksum = 64, 9
	whole := []rune(name + suffix)
	if len(whole) <= limit {
		return string(whole)
	}
	return fmt.Sprintf("%s_%08x", string(whole[:limit-checksum]), crc32.ChecksumIEEE([]byte(name+suffix)))
}

// AddIndexesSQL returns the statement that adds the named indexes to the table's copy, or "" if there are none.
func (t *Table) AddIndexesSQL(on Name, indexes []string) string {
	o, err := t.outline()
	if err != nil {
		return "" // only a Table without a definition, and so without indexes
	}
	var clauses []string
	for _, index := range o.indexes {
		if slices.Contains(indexes, index.name) {
			clauses = append(clauses, "ADD "+index.sql())
		}
	}
	return alterSQL(on, clauses)
}

func alterSQL(on Name, clauses []string) string {
	if len(clauses) == 0 {
		return ""
	}
	return "ALTER TABLE " + on.SQL() + " " + strings.Join(clauses, ", ")
}

// Deferrable lists the indexes that a copy can be filled without: plain ones that neither the auto-increment
// column nor one of the given foreign keys needs. It leaves out hidden ones, whose syntax depends on the server.
func (t *Table) Deferrable(keys []ForeignKey) []string {
	o, err := t.outline()
	if err != nil {
		return nil
	}
	var names []string
	for i, index := range t.Indexes {
		needed := index.Unique || o.indexes[i].hidden()
		if first := index.Parts[0].Column; first >= 0 {
			leads := func(columns []string) bool { return len(columns) > 0 && t.ColumnIndex(columns[0]) == first }
			needed = needed || t.Columns[first].AutoIncrement ||
				slices.ContainsFunc(keys, func(k ForeignKey) bool { return leads(k.Columns) || leads(k.ParentColumns) })
		}
		if !needed && index.Type == "BTREE" && !slices.ContainsFunc(index.Parts, func(p IndexPart) bool { return p.Column < 0 }) {
			names = append(names, index.Name)
		}
	}
	return names
}
