package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

const (
	null = -1
	// Few keys and values make collisions, reuse and replays of the same row common.
	keyCount   = 9
	valueCount = 7
)

// row has the primary key first.
type row []int

type tableSpec struct {
	name    string
	columns []string
	unique  int // a column, or 0 for none
	// reference is a column that holds a key of parent. It is a foreign key if onDelete is set.
	parent             string
	reference          int
	onDelete, onUpdate schema.Action
	// home returns the targets that must hold a row, by the test's own reading of the rule.
	home func(database, row) []int
}

func (s *tableSpec) create() string {
	var lines []string
	for i, column := range s.columns {
		lines = append(lines, "`"+column+"` int"+map[bool]string{true: " NOT NULL", false: " DEFAULT NULL"}[i == 0])
	}
	lines = append(lines, "PRIMARY KEY (`"+s.columns[0]+"`)")
	if s.unique > 0 {
		lines = append(lines, "UNIQUE KEY `u` (`"+s.columns[s.unique]+"`)")
	}
	if s.onDelete != "" {
		constraint := fmt.Sprintf("CONSTRAINT `fk_%s` FOREIGN KEY (`%s`) REFERENCES `%s` (`id`) ON DELETE %s", s.name, s.columns[s.reference], s.parent, s.onDelete)
		if s.onUpdate != "" {
			constraint += " ON UPDATE " + string(s.onUpdate)
		}
		lines = append(lines, constraint)
	}
	return "CREATE TABLE `" + s.name + "` (\n  " + strings.Join(lines, ",\n  ") + "\n) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci"
}

// database holds rows by table and key. Rows are never modified, so clones share them.
type database map[string]map[int]row

func (d database) clone() database {
	copied := database{}
	for name, rows := range d {
		copied[name] = maps.Clone(rows)
	}
	return copied
}

func (d database) put(table string, r row) {
	if d[table] == nil {
		d[table] = map[int]row{}
	}
	d[table][r[0]] = r
}

func (d database) sorted(table string) []row {
	return slices.SortedFunc(maps.Values(d[table]), func(a, b row) int { return a[0] - b[0] })
}

// colliding returns the rows that share the primary or the unique key with r.
func (d database) colliding(spec *tableSpec, r row) []row {
	return slices.DeleteFunc(d.sorted(spec.name), func(other row) bool {
		return other[0] != r[0] && (r[spec.unique] == null || other[spec.unique] != r[spec.unique])
	})
}

type change struct {
	spec          *tableSpec
	before, after row
}

// randomChange may return one that the constraints forbid.
func (d database) randomChange(random *rand.Rand, spec *tableSpec) change {
	value := func(column int) int {
		switch {
		case column == 0:
			return random.IntN(keyCount)
		case (column == spec.unique || column == spec.reference) && random.IntN(8) == 0:
			return null
		case column == spec.reference:
			return random.IntN(keyCount)
		}
		return random.IntN(valueCount)
	}
	c := change{spec: spec, before: d[spec.name][random.IntN(keyCount)]}
	switch {
	case c.before == nil:
		for column := range spec.columns {
			c.after = append(c.after, value(column))
		}
	case random.IntN(4) > 0:
		column := random.IntN(len(spec.columns))
		c.after = slices.Clone(c.before)
		c.after[column] = value(column)
	}
	return c
}

// allows checks the keys. others are the further sources, which share one key space.
func (d database) allows(c change, specs []*tableSpec, others []database) bool {
	if c.after == nil {
		return true
	}
	for _, holder := range append(others, d) {
		for _, other := range holder.colliding(c.spec, c.after) {
			if !slices.Equal(other, c.before) {
				return false
			}
		}
	}
	if parent := c.after[c.spec.reference]; c.spec.onDelete != "" && parent != null && d[c.spec.parent][parent] == nil {
		return false
	}
	restricts := func(child *tableSpec) bool {
		return child.parent == c.spec.name && child.onDelete != "" && child.onUpdate == "" && len(d.children(child, c.before[0])) > 0
	}
	return c.before == nil || c.before[0] == c.after[0] || !slices.ContainsFunc(specs, restricts)
}

func (d database) children(child *tableSpec, parent int) []row {
	return slices.DeleteFunc(d.sorted(child.name), func(r row) bool { return r[child.reference] != parent })
}

// apply makes a change with its cascades, which no log will show.
func (d database) apply(c change, specs []*tableSpec) {
	if c.before != nil {
		delete(d[c.spec.name], c.before[0])
	}
	if c.after != nil {
		d.put(c.spec.name, c.after)
	}
	if c.before == nil || c.after != nil && c.after[0] == c.before[0] {
		return
	}
	for _, child := range specs {
		if child.parent != c.spec.name || child.onDelete == "" {
			continue
		}
		for _, r := range d.children(child, c.before[0]) {
			next := change{child, r, slices.Clone(r)}
			switch {
			case c.after == nil && child.onDelete == schema.Cascade:
				next.after = nil
			case c.after != nil && child.onUpdate == schema.Cascade:
				next.after[child.reference] = c.after[0]
			default:
				next.after[child.reference] = null
			}
			d.apply(next, specs)
		}
	}
}
