// Package refresh brings rows to the targets by reading them again from the source. It serves the
// changes that a log does not tell in full: rows placed by another table, cascades, several sources
// with no common order, and repairs.
//
// Its caller keeps the rule that makes this exact: the sources are read at or after everything
// applied, and nothing from the stream is applied between that read and its write.
package refresh

import (
	"bytes"
	"context"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

// Reader reads rows from one server, as snapshot.Reader does.
type Reader interface {
	Read(ctx context.Context, q snapshot.Query, into *snapshot.Rows) error
}

// Options are a Refresher's surroundings.
type Options struct {
	Plan             *router.Plan
	Sources, Targets []Reader
	SourceNames      []string
	// Write commits batches on the targets.
	Write func(context.Context, []window.Batch) error
	// Stale asks for a pass over a whole table, whose changed rows cannot be listed.
	Stale func(*router.Table, checkpoint.Staleness)
	// Orphaned counts a row written without a parent.
	Orphaned func(*router.Table)
	// Refreshed, if set, is told of each batch of keys once the targets match their read.
	Refreshed func(*router.Table, []schema.Key)
	// Memory bounds what is pending, and each read.
	Memory int
	// Parallel is how many target tables are read at once.
	Parallel int
}

// Refresher collects what must be read again, and does it. It serves one goroutine.
type Refresher struct {
	Options
	graph   *graph
	pending pending
	window  *window.Window
	// guarded holds the tables that a noted cascade is about to list from the targets.
	guarded map[*router.Table]bool
	// ahead holds the tables whose rows on the targets a refresh took past the stream.
	ahead   map[*router.Table]bool
	scratch schema.Key
}

// New returns a Refresher with nothing pending.
func New(o Options) *Refresher {
	return &Refresher{
		Options: o, graph: newGraph(o.Plan), window: window.New(o.Plan),
		guarded: map[*router.Table]bool{}, ahead: map[*router.Table]bool{},
	}
}

// Always reports whether every change to t is a refresh, because its logged rows do not say where
// they belong or which of them is the newest.
func Always(t *router.Table) bool { return len(t.Joins) > 0 || len(t.Origins) > 1 }

// Mark makes the row with these values pending.
func (r *Refresher) Mark(t *router.Table, values []schema.Value) {
	if values != nil && len(t.Placements) > 0 {
		r.scratch = r.scratch[:0].Pick(values, t.Def.Key)
		r.pending.addKey(t, r.scratch, false)
	}
}

// Change is one logged change. Before or After is nil for an insert or a delete.
type Change struct {
	Table         *router.Table
	Before, After []schema.Value
	// Cascades is false if the session had foreign key checks off.
	Cascades bool
}

// Note makes pending the child rows that a change alters or moves. settled reports whether the
// targets hold a table as it was just before the change.
func (r *Refresher) Note(c Change, settled func(*router.Table) bool) {
	for _, l := range r.graph.links[c.Table] {
		switch {
		case l.routes():
			if c.Before == nil || c.After == nil || differ(c, l.watch) {
				r.follow(step{l, false}, c.Before, onTargets|onSources)
				r.follow(step{l, false}, c.After, onTargets|onSources)
			}
		case !c.Cascades || c.Before == nil:
		case c.After == nil && l.onDelete != "":
			r.cascade(step{l, l.onDelete == schema.Cascade}, c.Before, settled)
		case c.After != nil && l.onUpdate != "" && differ(c, l.parentColumns):
			r.cascade(step{l, false}, c.Before, settled)
			r.follow(step{l, false}, c.After, onSources)
		}
	}
}

func differ(c Change, columns []int) bool {
	return slices.ContainsFunc(columns, func(i int) bool {
		return (c.Before[i] == nil) != (c.After[i] == nil) || !bytes.Equal(c.Before[i], c.After[i])
	})
}

func (r *Refresher) cascade(s step, parent []schema.Value, settled func(*router.Table) bool) {
	r.follow(s, parent, onTargets)
	reach := r.graph.reach(s)
	listable := true
	for _, t := range reach.through {
		r.guarded[t] = true
		listable = listable && keepsEveryRow(t) && !r.pending.lags(t) && settled(t)
	}
	if !listable {
		r.pending.doubtful = true
		for t, staleness := range reach.beyond {
			r.Stale(t, staleness)
		}
	}
}

func keepsEveryRow(t *router.Table) bool {
	return slices.ContainsFunc(t.Placements, func(p *router.Placement) bool { return !p.Filters() })
}

// follow makes pending the children that s reaches from one parent row.
func (r *Refresher) follow(s step, parent []schema.Value, where side) {
	if parent == nil || slices.ContainsFunc(s.parentColumns, func(c int) bool { return parent[c] == nil }) {
		return
	}
	r.scratch = r.scratch[:0].Pick(parent, s.parentColumns)
	r.pending.addMatch(s, r.scratch, where)
}

// Guards reports whether Collect must run before another change to t reaches the targets, because
// that change could overwrite a row that leads to a cascade's descendants.
func (r *Refresher) Guards(t *router.Table) bool { return len(r.guarded) > 0 && r.guarded[t] }

// Leads reports whether a cascade can ever need to list t's rows to find further ones.
func (r *Refresher) Leads(t *router.Table) bool {
	return r.graph.cascaded[t] && (len(r.graph.links[t]) > 0 || r.graph.nullsUnique[t])
}

// TakeAhead returns the tables that refreshes have taken past the stream since the last call.
func (r *Refresher) TakeAhead() map[*router.Table]bool {
	ahead := r.ahead
	if len(ahead) > 0 {
		r.ahead = map[*router.Table]bool{}
	}
	return ahead
}

// Unseen reports that changes to t went by without a Note.
func (r *Refresher) Unseen(t *router.Table) {
	for _, descendant := range r.graph.descendants(t) {
		r.Stale(descendant, checkpoint.RowsMissing)
	}
}
