package verify

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/schema"
)

// Kind is the way in which a row differs on one target table.
type Kind string

// The kinds of difference.
const (
	Missing    Kind = "missing"    // it belongs here and is not
	Extra      Kind = "extra"      // it is here and belongs nowhere
	Different  Kind = "different"  // it is here with other values
	Duplicated Kind = "duplicated" // it is here as well as where it belongs
	Misplaced  Kind = "misplaced"  // it is here and not where it belongs
	// behind is no difference: the row has a change that no daemon has applied yet.
	behind Kind = "behind"
)

// Difference is one row on one target table.
type Difference struct {
	Kind  Kind   `json:"kind"`
	Table string `json:"table"`
	// Key is as in `id=7, region="north"`.
	Key string `json:"key"`
	Place
	// BelongsOn is set for a duplicated or misplaced row.
	BelongsOn *Place   `json:"belongs_on,omitempty"`
	Columns   []Change `json:"columns,omitempty"`
	Repaired  bool     `json:"repaired,omitempty"`

	key  schema.Key
	site *site
}

// Place is a table on a target.
type Place struct {
	Target      string `json:"target"`
	TargetTable string `json:"target_table"`
}

func (p Place) String() string { return p.Target + "." + p.TargetTable }

// Change is a column with two values, spelt for people and shortened if they are long.
type Change struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Target string `json:"target"`
	// Offset counts the equal bytes that are left out before both values.
	Offset int `json:"offset,omitempty"`
}

func (d *Difference) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s): %s on %s", d.Table, d.Key, d.Kind, d.Place)
	if d.BelongsOn != nil {
		fmt.Fprintf(&text, ", belongs on %s", d.BelongsOn)
	}
	for _, c := range d.Columns {
		fmt.Fprintf(&text, "; %s", c.Column)
		if c.Offset > 0 {
			fmt.Fprintf(&text, " after byte %d", c.Offset)
		}
		fmt.Fprintf(&text, " is %s, the source has %s", c.Target, c.Source)
	}
	if d.Repaired {
		text.WriteString(" (repaired)")
	}
	return text.String()
}

func (c *check) placeOf(s *site) Place { return Place{c.TargetNames[s.Target], s.Name.Table} }

// classify appends the differences of one key.
func (t *trial) classify(found []*Difference, key schema.Key, holdings []holding) []*Difference {
	add := func(kind Kind, h holding) *Difference {
		d := &Difference{
			Kind: kind, Table: t.view.ID, Key: t.view.Def.DescribeKey(key), Place: t.placeOf(h.site), Columns: h.changes, key: key, site: h.site,
		}
		found = append(found, d)
		return d
	}
	homeOf := func(stray holding) int {
		return slices.IndexFunc(holdings, func(h holding) bool { return h.want != nil && h.site.Placement == stray.site.Placement })
	}
	var explained []*site // homes whose missing row was found elsewhere
	for _, h := range holdings {
		if h.want != nil || !h.present {
			continue
		}
		at := homeOf(h)
		if at < 0 {
			add(Extra, h)
			continue
		}
		home, kind := holdings[at], Duplicated
		if !home.present && !slices.Contains(explained, home.site) {
			kind, explained = Misplaced, append(explained, home.site)
		}
		add(kind, h).BelongsOn = new(t.placeOf(home.site))
	}
	for _, h := range holdings {
		if h.changes != nil {
			add(Different, h)
		} else if h.want != nil && !h.present && !slices.Contains(explained, h.site) {
			add(Missing, h)
		}
	}
	return found
}

// changes lists the columns in which two images differ.
func (s *site) changes(want, have schema.Row) []Change {
	var changes []Change
	for _, at := range s.columns {
		var source, target schema.Value
		source, want = want.Next()
		target, have = have.Next()
		if (source == nil) != (target == nil) || !bytes.Equal(source, target) {
			changes = append(changes, describe(&s.Placement.Def.Columns[at], source, target))
		}
	}
	return changes
}

func describe(c *schema.Column, source, target schema.Value) Change {
	change := Change{Column: c.Name}
	if c.Kind == schema.JSON && source != nil && target != nil {
		// Documents that differ only in a scalar's type keep their tags, or they would look the same.
		if a, b := mysqljson.Text(nil, source), mysqljson.Text(nil, target); !bytes.Equal(a, b) {
			source, target = a, b
		}
	}
	if change.Source, change.Target = label(c, source), label(c, target); change.Source != change.Target {
		return change
	}
	const lead = 10
	for change.Offset < min(len(source), len(target)) && source[change.Offset] == target[change.Offset] {
		change.Offset++
	}
	change.Offset = max(0, change.Offset-lead)
	for change.Offset > 0 && c.Kind != schema.Binary && !utf8.RuneStart(source[change.Offset]) {
		change.Offset--
	}
	change.Source, change.Target = c.Describe(source[change.Offset:]), c.Describe(target[change.Offset:])
	return change
}

// label spells a value, and an ENUM's with its label.
func label(c *schema.Column, v schema.Value) string {
	text := c.Describe(v)
	if n, err := strconv.Atoi(text); err == nil && c.Kind == schema.Enum && n >= 1 && n <= len(c.Labels) {
		return fmt.Sprintf("%d (%q)", n, c.Labels[n-1])
	}
	return text
}
