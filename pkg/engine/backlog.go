package engine

import (
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
)

// review finds the tables that need more than the stream, so that a window need not look at all.
func (e *Engine) review() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.outstanding = e.outstanding[:0]
	for _, saved := range e.Progress.Tables {
		if t := e.tables[e.Plan.ByID(saved.ID)]; t.needsRound() || saved.Unindexed {
			e.outstanding = append(e.outstanding, t)
		}
	}
	if len(e.outstanding) == 0 && !e.Progress.Streaming {
		e.Progress.Streaming, e.unsaved = true, true
	}
	e.published.outstanding.Store(len(e.outstanding) > 0)
}

func (t *table) needsRound() bool {
	return t.saved.Since != nil || t.passing() || t.saved.Stale != checkpoint.Fresh
}

func (t *table) passing() bool { return len(t.saved.Copies) > 0 || t.saved.Sweep != nil }

func (e *Engine) needsRound() bool { return slices.ContainsFunc(e.outstanding, (*table).needsRound) }

func (e *Engine) markStale(rt *router.Table, staleness checkpoint.Staleness) {
	t := e.tables[rt]
	if len(t.Placements) == 0 || t.saved.Stale >= staleness {
		return
	}
	e.mu.Lock()
	t.saved.Stale, e.unsaved = staleness, true
	e.mu.Unlock()
	if !slices.Contains(e.outstanding, t) {
		e.outstanding = append(e.outstanding, t)
		e.published.outstanding.Store(true)
	}
}

// activate ends the skipping of events for tables that the stream has caught up with.
func (e *Engine) activate() {
	for _, t := range e.outstanding {
		if t.saved.Since != nil && e.reached(t.saved.Since) {
			e.mu.Lock()
			t.saved.Since, e.unsaved = nil, true
			e.mu.Unlock()
			e.refresher.Unseen(t.Table)
		}
	}
}

// startPasses begins a pass over each stale table. One that is in a pass finishes it first.
func (e *Engine) startPasses() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range e.outstanding {
		saved := t.saved
		if saved.Stale == checkpoint.Fresh {
			continue
		}
		if t.untouched() {
			saved.Sweep, saved.Stale = &checkpoint.Sweep{}, checkpoint.Fresh
		}
		if t.passing() {
			continue
		}
		e.Logger.Info("comparing a table with its source, since changes to it could not be listed", "table", t.ID)
		if saved.Stale == checkpoint.RowsMissing {
			saved.StartCopy()
		}
		saved.Sweep, saved.Stale, e.unsaved = &checkpoint.Sweep{}, checkpoint.Fresh, true
	}
}

// untouched reports whether the whole copy is still ahead, which makes up for any missing row.
func (t *table) untouched() bool {
	return len(t.saved.Copies) == len(t.Origins) &&
		!slices.ContainsFunc(t.saved.Copies, func(c *checkpoint.Cursor) bool { return c.Bound != nil })
}

// laterRound keeps lag low for the other tables once the first copy is over.
const laterRound = time.Second

func (e *Engine) roundTime() time.Duration {
	if e.Progress.Streaming {
		return min(e.Tuning.Round, laterRound)
	}
	return e.Tuning.Round
}
