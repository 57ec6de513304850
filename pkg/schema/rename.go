package schema

import (
	"slices"
	"strings"
)

// WithName returns the table as RENAME TABLE leaves it: constraints that the server named after it get the new name too.
func (t *Table) WithName(name Name) (*Table, error) {
	o, err := t.outline()
	if err != nil {
		return nil, err
	}
	follow := func(constraint, infix string) string {
		if number, generated := strings.CutPrefix(constraint, t.Name.Table+infix); generated {
			return name.Table + infix + number
		}
		return constraint
	}
	o.foreignKeys = slices.Clone(o.foreignKeys)
	for i := range o.foreignKeys {
		o.foreignKeys[i].Name = follow(o.foreignKeys[i].Name, "_ibfk_")
	}
	for i := range o.checks {
		o.checks[i].name = follow(o.checks[i].name, "_chk_")
	}
	like := *t
	like.Name = name
	return o.table(&like)
}

// WithParent returns the table as it is once a parent of its foreign keys has a new name or renamed columns.
// It returns t itself if nothing changes.
func (t *Table) WithParent(from, to Name, renames map[string]string) (*Table, error) {
	keys, changed := slices.Clone(t.ForeignKeys), false
	for i, key := range keys {
		if key.Parent == from {
			keys[i].Parent, keys[i].ParentColumns = to, Renamed(key.ParentColumns, renames)
			changed = changed || keys[i].sql() != key.sql()
		}
	}
	if !changed {
		return t, nil
	}
	o, err := t.outline()
	if err != nil {
		return nil, err
	}
	o.foreignKeys = keys
	return o.table(t)
}
