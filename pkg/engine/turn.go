package engine

import (
	"context"
	"errors"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// ErrGone means that the engine ended before a request was done. Its successor can be asked again.
var ErrGone = errors.New("the engine ended")

type request struct {
	run  func(*Turn) error
	done chan error
}

// Do runs a function between two windows, while nothing else reads for the targets or writes rows
// to them. It cuts a round short. Once begun, the function runs to its end whatever ctx does.
func (e *Engine) Do(ctx context.Context, run func(*Turn) error) error {
	r := request{run, make(chan error, 1)}
	e.waiting.Add(1)
	e.mu.Lock()
	if e.interrupt != nil {
		e.interrupt()
	}
	e.mu.Unlock()
	select {
	case e.requests <- r:
		return <-r.done
	case <-e.done:
		return ErrGone
	case <-ctx.Done():
		e.waiting.Add(-1)
		return ctx.Err()
	}
}

func (e *Engine) setInterrupt(end func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.interrupt = end; end != nil && e.waiting.Load() > 0 {
		end()
	}
}

func (e *Engine) serve(r request) error {
	e.waiting.Add(-1)
	turn := &Turn{engine: e}
	err := r.run(turn)
	if turn.failure != nil {
		err = ErrGone
	}
	r.done <- err
	return turn.failure
}

// Turn is the engine in the hands of a caller of Do. If one of its methods fails, the engine ends
// with that error and Do returns ErrGone.
type Turn struct {
	engine  *Engine
	failure error
}

func (t *Turn) attempt(run func() error) error {
	if t.failure == nil {
		t.failure = run()
	}
	return t.failure
}

// CatchUp applies everything that the sources have committed by now.
func (t *Turn) CatchUp() error { return t.attempt(t.engine.catchUp) }

// AwaitVisible waits until a read of the sources is at or after everything applied.
func (t *Turn) AwaitVisible() error { return t.attempt(t.engine.awaitVisible) }

// Repair writes the rows with these keys again from the source, and deletes them elsewhere.
func (t *Turn) Repair(table *router.Table, keys []schema.Key) error {
	e := t.engine
	return t.attempt(func() error {
		e.unsaved = true
		return e.refreshing(func() error { return e.refresher.Repair(e.work, table, keys) })
	})
}

// Checkpoint saves the progress now.
func (t *Turn) Checkpoint() error { return t.attempt(t.engine.save) }

// Settled reports whether the targets need nothing but the rest of the stream: every table is
// copied and indexed, and no refresh is pending.
func (t *Turn) Settled() bool { return len(t.engine.outstanding) == 0 && t.engine.refresher.Idle() }

// Positions returns how far each source is applied.
func (t *Turn) Positions() []binlog.Position {
	positions := make([]binlog.Position, len(t.engine.feeds))
	for i, source := range t.engine.Progress.Sources {
		positions[i] = source.Position
	}
	return positions
}
