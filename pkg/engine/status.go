package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/status"
)

// Counters counts what happens to each table. The zero value is ready.
type Counters struct {
	mu     sync.Mutex
	tables map[string]*tableCounters
}

type tableCounters struct{ changes, orphans atomic.Int64 }

func (c *Counters) of(id string) *tableCounters {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables[id] == nil {
		if c.tables == nil {
			c.tables = map[string]*tableCounters{}
		}
		c.tables[id] = new(tableCounters)
	}
	return c.tables[id]
}

// published is what the engine's goroutine tells others without a lock.
type published struct {
	outstanding atomic.Bool
	pending     atomic.Int64
	savedAt     atomic.Int64
}

// Busy reports whether some table still needs to be copied, compared or indexed.
func (e *Engine) Busy() bool { return e.published.outstanding.Load() }

// Describe fills in the engine's part of a report. It is safe to call at any time.
func (e *Engine) Describe(r *status.Report) {
	e.mu.Lock()
	Describe(e.Progress, e.Counters, r)
	e.mu.Unlock()
	r.PendingRefreshes = int(e.published.pending.Load())
	if at := e.published.savedAt.Load(); at != 0 {
		r.CheckpointAt = time.Unix(0, at)
	}
	for i := range r.Sources {
		if lag, known := e.lag.read(i); known {
			r.Sources[i].LagSeconds, r.Sources[i].Connected = new(lag.Seconds()), true
		}
	}
}

// Describe fills in the phase, sources and tables of a report from progress.
func Describe(p *checkpoint.Progress, counters *Counters, r *status.Report) {
	r.Sources, r.Tables = make([]status.Source, len(p.Sources)), make([]status.Table, 0, len(p.Tables))
	for i, source := range p.Sources {
		r.Sources[i] = status.Source{Name: source.Name, Position: source.Position.String(), AppliedThrough: source.AppliedThrough}
	}
	r.Phase = status.PhaseStreaming
	for _, t := range p.Tables {
		if t.Rule == "" {
			continue
		}
		state, counted := stateOf(t), counters.of(t.ID)
		r.Tables = append(r.Tables, status.Table{
			Name: t.ID, State: state, RowsCopied: t.RowsCopied, RowsEstimated: t.Input.Def.EstimatedRows * int64(len(t.Input.Origins)),
			Changes: counted.changes.Load(), Orphans: counted.orphans.Load(),
		})
		switch {
		case state == status.TableWaiting || state == status.PhaseCopying:
			r.Phase = status.PhaseCopying
		case state == status.PhaseIndexing && r.Phase == status.PhaseStreaming:
			r.Phase = status.PhaseIndexing
		}
	}
}

func stateOf(t *checkpoint.Table) string {
	begun := slices.ContainsFunc(t.Copies, func(c *checkpoint.Cursor) bool { return c.After != nil })
	switch {
	case len(t.Copies) == len(t.Input.Origins) && !begun:
		return status.TableWaiting
	case len(t.Copies) > 0 || t.Sweep != nil || t.Stale != checkpoint.Fresh:
		return status.PhaseCopying
	case t.Unindexed:
		return status.PhaseIndexing
	}
	return status.PhaseStreaming
}
