package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
)

// round does bulk work for a while, during which the stream stands still.
func (e *Engine) round() error {
	if !e.mayRead() {
		return nil
	}
	e.startPasses()
	if err := e.awaitVisible(); err != nil {
		return err
	}
	if ready, err := e.awaitReplicas(); !ready {
		return err
	}
	open, end := context.WithCancel(e.stop)
	defer end()
	if e.roundTime() > 0 {
		defer time.AfterFunc(e.roundTime(), end).Stop()
	} else {
		end()
	}
	e.setInterrupt(end)
	defer e.setInterrupt(nil)

	read := map[*router.Table]bool{}
	for _, t := range e.outstanding {
		if len(t.saved.Copies) > 0 && e.refresher.Leads(t.Table) {
			read[t.Table] = true
		}
	}
	err := e.readBounds()
	if err == nil {
		err = e.copyChunks(open)
	}
	if err == nil {
		err = e.refreshing(func() error { return e.sweep(open) })
	}
	if err := e.tolerateMismatch(err); err != nil {
		return err
	}
	if err := e.moveHorizons(read); err != nil {
		return err
	}
	e.review()
	pausepoint.At("round-end")
	return e.save()
}

// readBounds records the greatest key of each table whose copy begins. Rows above it arrive by
// the stream, so a table that keeps growing is still done some day.
func (e *Engine) readBounds() error {
	group, ctx := errgroup.WithContext(e.work)
	group.SetLimit(e.Tuning.CopyWorkers)
	found := false
	for _, t := range e.outstanding {
		for _, cursor := range e.cursorsOf(t) {
			if cursor.Bound != nil {
				continue
			}
			found = true
			group.Go(func() error {
				origin := t.Origins[cursor.Origin]
				bound, err := e.Sources[origin.Source].Bound(ctx, origin.Name, t.Def)
				if err != nil {
					return &refresh.SourceError{Table: t.Table, Err: err}
				}
				e.mu.Lock()
				defer e.mu.Unlock()
				if cursor.Bound = bound; bound == nil {
					e.finishCursor(t, cursor)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil || !found {
		return err
	}
	pausepoint.At("start-bounds")
	return nil
}

func (e *Engine) cursorsOf(t *table) []*checkpoint.Cursor {
	e.mu.Lock()
	defer e.mu.Unlock()
	if t.saved.Since != nil {
		return nil
	}
	return slices.Clone(t.saved.Copies)
}

// finishCursor is called with mu held.
func (e *Engine) finishCursor(t *table, cursor *checkpoint.Cursor) {
	t.saved.Copies = slices.DeleteFunc(t.saved.Copies, func(c *checkpoint.Cursor) bool { return c == cursor })
	e.unsaved = true
	if len(t.saved.Copies) == 0 {
		e.Logger.Debug("table copied", "table", t.ID, "rows", t.saved.RowsCopied)
	}
}

// copyChunks runs the copy workers until open ends and their chunks are written.
func (e *Engine) copyChunks(open context.Context) error {
	queue := &scanQueue{changed: sync.NewCond(&e.mu)}
	for _, t := range e.outstanding {
		for _, cursor := range e.cursorsOf(t) {
			queue.scans = append(queue.scans, &scan{table: t, cursor: cursor, next: cursor.After})
		}
	}
	// The largest go first, so that no worker is left alone with one at the end.
	slices.SortStableFunc(queue.scans, func(a, b *scan) int { return cmp.Compare(b.table.Def.EstimatedBytes, a.table.Def.EstimatedBytes) })
	if len(queue.scans) == 0 {
		return nil
	}
	// One worker's error lets the others finish their chunks: after a schema mismatch the stream
	// goes on, and a write that was cut off could still commit behind it.
	open, end := context.WithCancel(open)
	defer end()
	errs := make([]error, e.Tuning.CopyWorkers)
	var workers sync.WaitGroup
	for i := range errs {
		workers.Go(func() {
			if errs[i] = (&copier{Engine: e, queue: queue}).run(open); errs[i] != nil {
				end()
			}
		})
	}
	workers.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil && !isMismatch(err) }); i >= 0 {
		return errs[i]
	}
	return cmp.Or(errs...)
}

// pace waits for the throttle, and reports whether the round is still open. A round's first piece
// of work is done however short the round is.
func (e *Engine) pace(open context.Context, first bool, rows, bytes int) bool {
	if e.Throttle != nil && e.Throttle.Wait(open, rows, bytes) != nil {
		return false
	}
	return e.stop.Err() == nil && (first || open.Err() == nil)
}
