package schema

import (
	"cmp"
	"slices"
	"strings"
)

// Change leads from one definition of a table to the next.
type Change struct {
	Before *Table `json:"before"`
	After  *Table `json:"after"`
	// Renamed maps old column names, in lower case, to new ones.
	Renamed map[string]string `json:"renamed,omitempty"`
	// Dropped lists old columns whose values go even if a new column takes their name.
	Dropped []string `json:"dropped,omitempty"`
	// Emptied lists the partitions whose rows go.
	Emptied []string `json:"emptied,omitempty"`
}

// Successor returns the index in After of the column that keeps the values of an old column, or -1.
func (c *Change) Successor(old string) int {
	if renamed, found := c.Renamed[strings.ToLower(old)]; found {
		return c.After.ColumnIndex(renamed)
	}
	if slices.ContainsFunc(c.Dropped, func(name string) bool { return strings.EqualFold(name, old) }) {
		return -1
	}
	return c.After.ColumnIndex(old)
}

// Predecessors returns, for each column of After, the index in Before of the column whose values it keeps, or -1.
func (c *Change) Predecessors() []int {
	found := slices.Repeat([]int{-1}, len(c.After.Columns))
	for i, old := range c.Before.Columns {
		if at := c.Successor(old.Name); at >= 0 {
			found[at] = i
		}
	}
	return found
}

// ReusesNames reports whether a column takes the name of another. A table's definition then does not show
// whether the change has been made to it.
func (c *Change) ReusesNames() bool {
	for i, from := range c.Predecessors() {
		if namesake := c.Before.ColumnIndex(c.After.Columns[i].Name); namesake >= 0 && namesake != from {
			return true
		}
	}
	return false
}

// Alteration is the statements that make a Change to one copy of a table. Any may be empty.
type Alteration struct {
	Release    string // drops the constraints that go; it runs first, on every table that changes
	Alter      string
	Partitions string
	Constrain  string // adds foreign keys; it runs last, once their parents have changed
	// KeepsEmptied is set if the copy is partitioned in a way of its own, and so keeps rows that should go.
	KeepsEmptied bool
}

// On returns what is left to do to live, a copy of the table that was or could have been made with the options before.
// Only what changed is touched, so a copy keeps its own wider types, extra columns and indexes, and a change that
// is half made is finished.
func (c *Change) On(live *Table, before, after CreateOptions) (Alteration, error) {
	d := differ{Change: c}
	var err error
	if d.before, err = c.Before.copyOutline(before); err != nil {
		return Alteration{}, err
	}
	if d.after, err = c.After.copyOutline(after); err != nil {
		return Alteration{}, err
	}
	if d.live, err = live.outline(); err != nil {
		return Alteration{}, err
	}
	release, constrain := d.foreignKeys()
	for i, column := range d.live.columns {
		// What the target would not show exactly must not be written back to it.
		if at := d.before.columnIndex(column.name); at >= 0 && slices.Contains(live.UnreadLabels, column.name) {
			d.live.columns[i] = d.before.columns[at]
		}
	}
	columns := d.columns(live)
	// From here on all three speak of columns by their new names.
	d.before.renameColumns(before.Name, c.Renamed)
	d.live.renameColumns(live.Name, c.Renamed)
	dropChecks, addChecks := d.checks(after.Server.MariaDB)
	partitions := d.partitions()
	alter := strings.Join(slices.Concat(columns, d.indexes(after.Server.MariaDB), addChecks, d.options()), ", ")
	on := func(clauses ...string) string {
		return alterSQL(live.Name, slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }))
	}
	return Alteration{
		Release: on(append(release, dropChecks...)...), Alter: on(words(alter, partitions.whole)),
		Partitions: on(partitions.some), Constrain: on(constrain...), KeepsEmptied: partitions.keepsEmptied,
	}, nil
}

type differ struct {
	*Change
	before, after, live *outline
}

func (d *differ) columns(live *Table) (clauses []string) {
	predecessors := d.Predecessors()
	for i, old := range d.Before.Columns {
		if !slices.Contains(predecessors, i) && live.ColumnIndex(old.Name) >= 0 {
			clauses = append(clauses, "DROP COLUMN "+Quote(old.Name))
		}
	}
	kept := slices.DeleteFunc(slices.Clone(predecessors), func(from int) bool { return from < 0 })
	slices.Sort(kept)
	reuses, moving := d.ReusesNames(), false
	for i, from := range predecessors {
		wanted, position := d.after.columns[i], "FIRST"
		if i > 0 {
			position = "AFTER " + Quote(d.after.columns[i-1].name)
		}
		at := -1
		if from >= 0 {
			moving, kept = moving || from != kept[0], kept[1:]
			at = live.ColumnIndex(d.Before.Columns[from].Name)
		}
		if at < 0 && !reuses {
			at = live.ColumnIndex(wanted.name)
		}
		switch {
		case at < 0 && len(kept) == 0 && !moving: // naming no position lets more servers add it instantly
			clauses = append(clauses, "ADD COLUMN "+wanted.sql())
		case at < 0:
			clauses = append(clauses, words("ADD COLUMN", wanted.sql(), position))
		default:
			current := d.live.columns[at]
			if wanted = d.redefine(from, i, current, live.Columns[at]); moving {
				clauses = append(clauses, words("CHANGE COLUMN", Quote(current.name), wanted.sql(), position))
			} else if wanted != current {
				clauses = append(clauses, words("CHANGE COLUMN", Quote(current.name), wanted.sql()))
			}
		}
	}
	return clauses
}

// redefine returns what a live column becomes. It keeps a type of its own for as long as the values fit.
func (d *differ) redefine(from, to int, current columnClause, stored Column) columnClause {
	wanted := d.after.columns[to]
	if from < 0 {
		return wanted
	}
	old, column := d.before.columns[from], d.After.Columns[to]
	if old.name = wanted.name; old == wanted {
		current.name = wanted.name
		return current
	}
	if !stored.SameType(d.Before.Columns[from]) && column.FitsIn(stored) {
		wanted.typ = current.typ
	}
	if wanted.collation == old.collation && wanted.collation != "" && current.collation != "" {
		wanted.collation = current.collation
	}
	return wanted
}

// optionResets gives the value that removes an option from a table.
var optionResets = map[string]string{
	"COMMENT": "''", "ROW_FORMAT": "DEFAULT", "KEY_BLOCK_SIZE": "0", "COMPRESSION": "'None'",
	"STATS_PERSISTENT": "DEFAULT", "STATS_AUTO_RECALC": "DEFAULT", "STATS_SAMPLE_PAGES": "DEFAULT",
}

func (d *differ) options() (clauses []string) {
	var seen []string
	for _, option := range slices.Concat(d.after.options, d.before.options) {
		name := option.name
		wanted := cmp.Or(d.after.option(name), optionResets[name])
		if !slices.Contains(seen, name) && wanted != "" && d.after.option(name) != d.before.option(name) && d.after.option(name) != d.live.option(name) {
			clauses = append(clauses, optionSQL(clause{name, wanted}))
		}
		seen = append(seen, name)
	}
	return clauses
}
