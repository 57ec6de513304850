package refresh

import (
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// link is a way in which a change to a parent row changes or moves child rows without the log
// saying so: a foreign key that cascades, or a rule that looks the parent up.
type link struct {
	child                       *router.Table
	childColumns, parentColumns []int
	// watch is set for a rule: the parent's columns that decide where the child lives.
	watch              []int
	onDelete, onUpdate schema.Action
}

func (l *link) routes() bool { return l.watch != nil }

// step is a link that was set off. deletes says that the child rows are gone.
type step struct {
	*link
	deletes bool
}

// reach is how a cascade spreads past its first step.
type reach struct {
	// through lists the tables whose rows on the targets lead to the rest. If those rows are not
	// as they were just before the cascade, some descendants cannot be found.
	through []*router.Table
	// beyond is what may then be missed.
	beyond map[*router.Table]checkpoint.Staleness
}

type graph struct {
	links map[*router.Table][]*link // by parent
	// cascaded holds the tables that a foreign key can change.
	cascaded map[*router.Table]bool
	// nullsUnique holds the tables in which a cascade can free a unique value. A later row with
	// that value evicts the row that had it, which then cannot be found by its old value.
	nullsUnique map[*router.Table]bool
	reaches     map[step]reach
}

func newGraph(plan *router.Plan) *graph {
	g := &graph{
		links: map[*router.Table][]*link{}, reaches: map[step]reach{},
		cascaded: map[*router.Table]bool{}, nullsUnique: map[*router.Table]bool{},
	}
	for _, t := range plan.Tables {
		for _, d := range t.Dependents {
			g.links[t] = append(g.links[t], &link{
				child: d.Child, childColumns: []int{d.ChildColumn}, parentColumns: []int{d.ParentColumn},
				watch: append([]int{d.ParentColumn}, d.Watch...),
			})
		}
		for _, fk := range t.Def.ForeignKeys {
			if fk.OnDelete == "" && fk.OnUpdate == "" {
				continue
			}
			for _, parent := range parentsOf(plan, t, fk) {
				g.addForeignKey(parent, t, fk)
			}
		}
	}
	return g
}

// parentsOf returns the tables that a foreign key refers to from any of t's origins. They differ
// where the parent is global: each source's copy cascades by itself, and at its own time.
func parentsOf(plan *router.Plan, t *router.Table, fk schema.ForeignKey) []*router.Table {
	var parents []*router.Table
	for _, origin := range t.Origins {
		name := fk.Parent
		if name.DB == t.Origins[0].Name.DB {
			name.DB = origin.Name.DB
		}
		if parent := plan.Find(router.Origin{Source: origin.Source, Name: name}); parent != nil && !slices.Contains(parents, parent) {
			parents = append(parents, parent)
		}
	}
	return parents
}

func (g *graph) addForeignKey(parent, child *router.Table, fk schema.ForeignKey) {
	l := &link{
		child: child, onDelete: fk.OnDelete, onUpdate: fk.OnUpdate,
		childColumns: columnIndexes(child.Def, fk.Columns), parentColumns: columnIndexes(parent.Def, fk.ParentColumns),
	}
	if l.childColumns == nil || l.parentColumns == nil {
		return // a dangling constraint, which foreign_key_checks=0 allows, cascades nothing
	}
	g.links[parent] = append(g.links[parent], l)
	g.cascaded[child] = true
	if (fk.OnDelete == schema.SetNull || fk.OnUpdate == schema.SetNull) && inUniqueKey(child.Def, l.childColumns) {
		g.nullsUnique[child] = true
	}
}

// columnIndexes returns nil if the table lacks one of the names.
func columnIndexes(def *schema.Table, names []string) []int {
	indexes := make([]int, len(names))
	for i, name := range names {
		if indexes[i] = def.ColumnIndex(name); indexes[i] < 0 {
			return nil
		}
	}
	return indexes
}

func inUniqueKey(def *schema.Table, columns []int) bool {
	return slices.ContainsFunc(def.Indexes, func(index schema.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, func(p schema.IndexPart) bool {
			return p.Column < 0 || slices.Contains(columns, p.Column)
		})
	})
}

// next returns what follows when rows of t are deleted, or change or move by way of columns.
func (g *graph) next(t *router.Table, columns []int, deleted bool) []step {
	var steps []step
	for _, l := range g.links[t] {
		switch {
		case l.routes():
			steps = append(steps, step{l, false})
		case deleted && l.onDelete != "":
			steps = append(steps, step{l, l.onDelete == schema.Cascade})
		case !deleted && l.onUpdate != "" && slices.ContainsFunc(columns, func(c int) bool { return slices.Contains(l.parentColumns, c) }):
			steps = append(steps, step{l, false})
		}
	}
	return steps
}

func (g *graph) reach(first step) reach {
	if r, known := g.reaches[first]; known {
		return r
	}
	r := reach{beyond: map[*router.Table]checkpoint.Staleness{}}
	seen := map[step]bool{first: true}
	for queue := []step{first}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		following := g.next(s.child, s.childColumns, s.deletes)
		evictable := !s.deletes && g.nullsUnique[s.child]
		if evictable {
			r.beyond[s.child] = checkpoint.RowsMissing
		}
		if evictable || len(following) > 0 {
			r.through = append(r.through, s.child)
		}
		for _, f := range following {
			staleness := checkpoint.RowsOutdated
			if !f.routes() && !f.deletes && inUniqueKey(f.child.Def, f.childColumns) {
				staleness = checkpoint.RowsMissing // the row may have a new key
			}
			r.beyond[f.child] = max(r.beyond[f.child], staleness)
			if !seen[f] {
				seen[f] = true
				queue = append(queue, f)
			}
		}
	}
	g.reaches[first] = r
	return r
}

// descendants returns every table that a change to t can reach.
func (g *graph) descendants(t *router.Table) []*router.Table {
	found := []*router.Table{t}
	var all []*router.Table
	for ; len(found) > 0; found = found[1:] {
		for _, l := range g.links[found[0]] {
			if !slices.Contains(all, l.child) {
				all, found = append(all, l.child), append(found, l.child)
			}
		}
	}
	return all
}
