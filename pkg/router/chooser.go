package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sharding"
)

// hop leads from a column to the row of another table that has the same value.
type hop struct {
	from   int
	table  *Table
	column int
}

// chooser picks a position by one key, which is in the row itself or at the end of a path.
type chooser struct {
	path   []hop
	column int // in the last table of the path
	key    *schema.Column
	// functions has one entry for a rule, and one for each group for a table rule.
	functions []sharding.Function
	// signature is equal for choosers that give equal keys the same position.
	signature string
	// unmatched is the position of a row whose path leads nowhere; hasDefault says that the
	// config chose it.
	unmatched  int
	hasDefault bool
	remedy     string

	// at locates the key among a row's values, and matchedAt a value that is NULL only if the
	// path leads nowhere.
	at, matchedAt int
}

func (c *chooser) lost(values []schema.Value) bool {
	return len(c.path) > 0 && values[c.matchedAt] == nil
}

func (c *chooser) orphan(values []schema.Value) bool {
	return c != nil && !c.hasDefault && c.lost(values)
}

func (c *chooser) choose(group int, values []schema.Value) (int, error) {
	if c.lost(values) {
		return c.unmatched, nil
	}
	return c.functions[group].Place(values[c.at])
}

// ownColumn is the column of the row itself that the choice starts from.
func (c *chooser) ownColumn() int {
	if len(c.path) > 0 {
		return c.path[0].from
	}
	return c.column
}

// inherited returns the chooser that keeps a child's rows with those of c's table.
func (c *chooser) inherited(child *Table, link hop) *chooser {
	if c == nil {
		return nil
	}
	heir := *c
	carried := link.column == c.ownColumn()
	switch own := &child.Def.Columns[link.from]; {
	case carried && len(c.path) > 0:
		heir.path = slices.Clone(c.path)
		heir.path[0].from = link.from
	case carried && equalMeansIdentical(own, c.key):
		heir.column, heir.key = link.from, own
	default:
		heir.path = append([]hop{link}, c.path...)
	}
	return &heir
}

func (c *chooser) agrees(other *chooser) bool {
	return c != nil && other != nil && c.signature == other.signature && c.column == other.column && slices.Equal(c.path, other.path)
}

// equalMeansIdentical reports whether values that the server finds equal always have the same
// bytes. Under most collations "abc" equals "ABC" or "abc ", which a function would separate.
func equalMeansIdentical(a, b *schema.Column) bool {
	if a.Kind != b.Kind || a.Scale != b.Scale || a.Collation != b.Collation {
		return false
	}
	if a.Kind != schema.Text {
		return slices.Equal(a.Labels, b.Labels)
	}
	unpadded := strings.HasSuffix(a.Collation, "_0900_bin") || strings.HasSuffix(a.Collation, "_nopad_bin")
	return unpadded || strings.HasSuffix(a.Collation, "_bin") && a.DataType == "char" && b.DataType == "char"
}

// joinable fails unless a value of one column can be searched for in the other as it is.
func joinable(a, b *schema.Column) error {
	for _, c := range []*schema.Column{a, b} {
		if c.Virtual || c.Kind == schema.Float || c.Kind == schema.JSON {
			return fmt.Errorf("%s is a virtual, floating-point or JSON column, which cannot route", c.Name)
		}
	}
	if a.Kind != b.Kind || a.Collation != b.Collation || !slices.Equal(a.Labels, b.Labels) {
		return fmt.Errorf("%s is %s and %s is %s", a.Name, strings.TrimSpace(a.Type+" "+a.Collation), b.Name, strings.TrimSpace(b.Type+" "+b.Collation))
	}
	return nil
}

func isUnique(def *schema.Table, column int) bool {
	return slices.ContainsFunc(def.Indexes, func(index schema.Index) bool {
		return index.Unique && len(index.Parts) == 1 && index.Parts[0].Column == column
	})
}
