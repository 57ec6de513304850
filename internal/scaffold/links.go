package scaffold

import (
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

// link is a column that points at the key of another table.
type link struct {
	column  schema.Column
	parent  *schema.Table
	guessed bool // from the column's name, with no foreign key
}

func keyColumn(t *schema.Table) schema.Column { return t.Columns[t.Key[0]] }

// findLinks returns each table's links to those tables whose key is one column.
func findLinks(tables []*schema.Table) map[*schema.Table][]link {
	parents := map[string]*schema.Table{}
	for _, t := range tables {
		if len(t.Key) == 1 {
			parents[strings.ToLower(t.Name.Table)] = t
		}
	}
	links := map[*schema.Table][]link{}
	for _, t := range tables {
		for _, column := range t.Columns {
			parent, declared := declaredParent(t, column, parents)
			if !declared {
				parent = namedParent(column, parents)
			}
			if parent != nil && parent != t && keyColumn(parent).Kind == column.Kind {
				links[t] = append(links[t], link{column, parent, !declared})
			}
		}
	}
	return links
}

func declaredParent(t *schema.Table, column schema.Column, parents map[string]*schema.Table) (*schema.Table, bool) {
	i := slices.IndexFunc(t.ForeignKeys, func(fk schema.ForeignKey) bool { return slices.Equal(fk.Columns, []string{column.Name}) })
	if i < 0 {
		return nil, false
	}
	fk := t.ForeignKeys[i]
	if parent := parents[strings.ToLower(fk.Parent.Table)]; parent != nil && parent.Name == fk.Parent && keyColumn(parent).Name == fk.ParentColumns[0] {
		return parent, true
	}
	return nil, true
}

// namedParent takes customer_id for a link to customer or customers.
func namedParent(column schema.Column, parents map[string]*schema.Table) *schema.Table {
	noun, ok := strings.CutSuffix(strings.ToLower(column.Name), "_id")
	if !ok {
		return nil
	}
	for _, name := range []string{noun, noun + "s", noun + "es", strings.TrimSuffix(noun, "y") + "ies"} {
		if parents[name] != nil {
			return parents[name]
		}
	}
	return nil
}
