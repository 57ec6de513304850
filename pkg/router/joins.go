package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// joiner merges the paths of a table's choosers into one list of joins.
type joiner struct {
	*Table
	parents []*Table // of each join
}

// join fills in a table's joins, tells each chooser where its key is, and registers the table
// with its parents.
func (b *builder) join(t *Table) error {
	var choosers []*chooser
	for _, p := range t.Placements {
		if b.progress[p] == built {
			choosers = append(choosers, p.choosers()...)
		}
	}
	j := joiner{Table: t}
	last := make([]int, len(choosers))
	for i, c := range choosers {
		var err error
		if last[i], err = j.add(c); err != nil {
			return err
		}
	}
	for i, c := range choosers {
		c.at = j.position(last[i], c.column)
		c.matchedAt = j.position(last[i], c.witness())
	}
	j.register()
	return j.nameJoins()
}

// witness is a column of the path's last table that is never NULL in a joined row.
func (c *chooser) witness() int {
	if len(c.path) > 0 && c.key.Nullable {
		return c.path[len(c.path)-1].column
	}
	return c.column
}

// add makes sure that a chooser's path is joined, and returns its end as Join.From counts.
func (j *joiner) add(c *chooser) (int, error) {
	from := 0
	for _, h := range c.path {
		if !isUnique(h.table.Def, h.column) {
			return 0, fault.Config(
				fmt.Sprintf("its rows are placed by looking up %s.%s, which is not unique", h.table.ID, h.table.Def.Columns[h.column].Name),
				"refer to a column with a unique key of its own, or shard this table by one of its own columns; "+
					"a text key is looked up because its collation makes different spellings equal")
		}
		i := slices.IndexFunc(j.Joins, func(join schema.Join) bool {
			return join.From == from && join.FromColumn == h.from && join.Table == h.table.Origins[0].Name && join.Column == h.column
		})
		if i < 0 {
			i = len(j.Joins)
			j.Joins = append(j.Joins, schema.Join{Table: h.table.Origins[0].Name, Def: h.table.Def, From: from, FromColumn: h.from, Column: h.column})
			j.parents = append(j.parents, h.table)
		}
		from = i + 1
	}
	if from > 0 {
		j.Joins[from-1].Select = with(j.Joins[from-1].Select, c.column, c.witness())
	}
	return from, nil
}

func with(set []int, columns ...int) []int {
	for _, column := range columns {
		if !slices.Contains(set, column) {
			set = append(set, column)
		}
	}
	return set
}

// position locates a column of the nth joined table, or of the table itself, among a row's values.
func (j *joiner) position(n, column int) int {
	if n == 0 {
		return column
	}
	at := len(j.Def.Columns)
	for _, join := range j.Joins[:n-1] {
		at += len(join.Select)
	}
	return at + slices.Index(j.Joins[n-1].Select, column)
}

func (j *joiner) register() {
	for i, join := range j.Joins {
		if join.From != 0 {
			continue
		}
		watch := with([]int{join.Column}, join.Select...)
		for _, next := range j.Joins {
			if next.From == i+1 {
				watch = with(watch, next.FromColumn)
			}
		}
		parent := j.parents[i]
		parent.Dependents = append(parent.Dependents, Dependent{j.Table, join.FromColumn, join.Column, watch})
	}
}

// nameJoins finds, for each origin, the joined tables that stand beside it.
func (j *joiner) nameJoins() error {
	if len(j.Joins) == 0 {
		return nil
	}
	j.joinsAt = map[Origin][]schema.Join{}
	for _, origin := range j.Origins {
		j.joinsAt[origin] = slices.Clone(j.Joins)
	}
	for i, parent := range j.parents {
		companions := newCompanions(parent.Origins)
		for _, origin := range j.Origins {
			name, ok := companions.of(origin)
			if !ok {
				return fault.Config(
					fmt.Sprintf("its rows are placed by looking up %s, but no single table of that name is synced beside %s on source %d", parent.ID, origin.Name, origin.Source+1),
					"a looked-up table needs its parent on the same source, not global if there are several sources, and with the same number in its name if it is merged")
			}
			j.joinsAt[origin][i].Table = name
		}
	}
	return nil
}

// companions indexes a parent's origins by what they may share with a child's.
type companions map[Origin][]schema.Name

// likenesses goes from the loosest to the closest: the source, the database, the table's number.
func likenesses(o Origin) [4]Origin {
	number := "#" + o.Name.Table[len(strings.TrimRight(o.Name.Table, "0123456789")):]
	return [4]Origin{
		{Source: o.Source}, {o.Source, schema.Name{DB: o.Name.DB}},
		{o.Source, schema.Name{Table: number}}, {o.Source, schema.Name{DB: o.Name.DB, Table: number}},
	}
}

func newCompanions(origins []Origin) companions {
	c := companions{}
	for _, origin := range origins {
		for _, likeness := range likenesses(origin) {
			c[likeness] = append(c[likeness], origin.Name)
		}
	}
	return c
}

func (c companions) of(child Origin) (schema.Name, bool) {
	for _, likeness := range likenesses(child) {
		if names := c[likeness]; len(names) == 1 {
			return names[0], true
		}
	}
	return schema.Name{}, false
}
