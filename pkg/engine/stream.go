package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/fault"
)

const (
	// foldTime closes a window that a backlog of small or foreign transactions never fills.
	foldTime = time.Second
	// arrivalTime is the longest wait for transactions that are known to be on their way.
	arrivalTime = 20 * time.Millisecond
)

// applyWindow folds what the logs have delivered and writes it. It reports whether there was any.
func (e *Engine) applyWindow() (bool, error) {
	moved, err := e.fold()
	if e.migration != nil {
		if err == nil {
			err = e.replan()
		}
		return false, err
	}
	if err != nil {
		_, halted := fault.As(err)
		if _, unwritten := errors.AsType[*flushError](err); unwritten || !halted {
			return false, err
		}
		e.window.Undo() // the transactions before the one at fault still go through
	}
	if flushErr := e.flush(); flushErr != nil {
		return false, flushErr
	}
	if err != nil {
		return false, err
	}
	e.activate()
	if err := e.admitAwaited(); err != nil {
		return false, err
	}
	return moved, e.saveIfDue()
}

// fold takes transactions until none is at hand, so that lag is one commit on a quiet source and
// windows grow under load.
func (e *Engine) fold() (moved bool, err error) {
	for _, f := range e.feeds {
		if head, ok := e.lag.newest(f.index); ok && f.log.Reached(f.goal) {
			f.goal = head
		}
	}
	deadline := time.Now().Add(foldTime)
	for n := 1; !e.full() && (n%256 != 0 || time.Now().Before(deadline)); n++ {
		delivered := false
		for _, f := range e.feeds {
			e.window.Mark()
			ok, err := f.log.Next(f)
			if err != nil {
				return moved, err
			}
			f.moved, delivered = f.moved || ok, delivered || ok
			if e.migration != nil {
				return true, nil
			}
		}
		moved = moved || delivered
		if !delivered && (!moved || e.atGoals() || !e.awaitArrival()) {
			break
		}
	}
	return moved, nil
}

func (e *Engine) full() bool {
	return e.window.Bytes() >= e.share(windowShare) || e.refresher.Full()
}

func (e *Engine) atGoals() bool {
	return !slices.ContainsFunc(e.feeds, func(f *feed) bool { return !f.log.Reached(f.goal) })
}

func (e *Engine) awaitArrival() bool {
	timer := time.NewTimer(arrivalTime)
	defer timer.Stop()
	select {
	case <-e.wake:
		return true
	case <-timer.C:
	case <-e.stop.Done():
	}
	return false
}

// flush brings the targets up to everything that was delivered, and makes that the progress.
func (e *Engine) flush() error {
	if !e.window.Empty() {
		pausepoint.At("window-folded")
		if err := e.write(e.work, e.window.Batches()); err != nil {
			return &flushError{err}
		}
		pausepoint.At("window-written")
	}
	e.window.Reset()
	if err := e.refresher.Collect(e.work); err != nil {
		return &flushError{err}
	}
	e.mu.Lock()
	for _, f := range e.feeds {
		if f.moved {
			e.Progress.Sources[f.index].Position = f.log.Position()
			f.moved, e.unsaved = false, true
		}
	}
	e.mu.Unlock()
	err := e.drain()
	e.published.pending.Store(int64(e.refresher.Len()))
	for _, f := range e.feeds {
		if through := e.lag.applied(f.index, f.log); !through.IsZero() {
			e.mu.Lock()
			e.Progress.Sources[f.index].AppliedThrough = through
			e.unsaved = e.unsaved || time.Since(e.savedAt) > idleCheckpoint
			e.mu.Unlock()
		}
	}
	return err
}

// flushError is a window that was not written whole. Nothing may be flushed after it.
type flushError struct{ error }

func (e *flushError) Unwrap() error { return e.error }

// catchUp applies everything that the sources had committed when it was called.
func (e *Engine) catchUp() error {
	heads, err := e.heads()
	if err != nil {
		return err
	}
	return e.applyThrough(heads)
}

func (e *Engine) applyThrough(goals []binlog.Position) error {
	for {
		moved, err := e.applyWindow()
		if err != nil || e.reached(goals) {
			return err
		}
		if !moved {
			e.awaitArrival()
		}
		if e.stop.Err() != nil {
			return errStopped
		}
	}
}

var errStopped = errors.New("the engine stopped")

func (e *Engine) reached(positions []binlog.Position) bool {
	return !slices.ContainsFunc(e.feeds, func(f *feed) bool { return !f.log.Reached(positions[f.index]) })
}

func (e *Engine) heads() ([]binlog.Position, error) {
	heads := make([]binlog.Position, len(e.feeds))
	for i, f := range e.feeds {
		var err error
		if heads[i], err = f.source.Head(e.work); err != nil {
			return nil, err
		}
		f.goal = heads[i]
	}
	return heads, nil
}

// awaitVisible makes the first half of the rule hold for the reads that follow.
func (e *Engine) awaitVisible() error {
	for _, f := range e.feeds {
		if err := f.log.AwaitVisible(e.stop); err != nil {
			return err
		}
	}
	return nil
}
