package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
)

const (
	// littleLeft is how many changed rows may wait for their recheck until the pause.
	littleLeft    = 1000
	recheckRounds = 20

	// Behind the operator's fence, writes get inFlightTime to end, and none may come in quietTime.
	inFlightTime = 250 * time.Millisecond
	quietTime    = time.Second
)

// inTurn runs work in a turn of the engine. Unlike the engine, it gives up as soon as ctx ends:
// a target that hangs must not keep the fence up.
func (j *Job) inTurn(ctx context.Context, work func(*engine.Engine, *engine.Turn) error) error {
	done := make(chan error, 1)
	go func() {
		done <- j.withEngine(ctx, func(e *engine.Engine) error {
			return e.Do(ctx, func(turn *engine.Turn) error { return work(e, turn) })
		})
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j *Job) catchUpWithin(ctx context.Context, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := j.inTurn(limited, func(_ *engine.Engine, turn *engine.Turn) error { return turn.CatchUp() })
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the stream has not caught up in time, and is waiting for %s", j.Status().WaitingFor)
	}
	return err
}

// shrinkRemainder rechecks what has changed since the verify, until little changes meanwhile.
func (m *move) shrinkRemainder(ctx context.Context) error {
	if m.direction == cutover.Rollback {
		return nil
	}
	for range recheckRounds {
		left, err := m.Recheck(ctx)
		if err != nil || left.Keys <= littleLeft && left.Ranges == 0 {
			return err
		}
	}
	return fault.Halt("rows change faster than they can be compared again", "raise the throttle's limits, or try at a quieter time")
}

// drain applies all that the fenced side has committed, and returns how far that is.
func (m *move) drain(ctx context.Context) ([]binlog.Position, error) {
	var changes int64
	if m.layout.External {
		sleep(ctx, inFlightTime)
		if err := m.catchUpWithin(ctx, m.timeout); err != nil {
			return nil, err
		}
		changes = m.changes()
		sleep(ctx, quietTime)
	}
	positions := make(chan []binlog.Position, 1)
	err := m.inTurn(ctx, func(e *engine.Engine, turn *engine.Turn) error {
		if err := turn.CatchUp(); err != nil {
			return err
		}
		if m.layout.External && m.changes() != changes {
			return fault.Halt("writes still arrive, and cutover.fence is external", "stop them, by hand or in the before_fence hook, and try again; nothing has changed")
		}
		if !turn.Settled() {
			return errors.New("a table has to be compared or copied first; try again once `binsync wait` returns")
		}
		if m.direction == cutover.Cutover {
			if err := sameTables(m.plan, e.Plan); err != nil {
				return err
			}
			if err := m.RecheckIn(ctx, turn); err != nil {
				return err
			}
		}
		// An engine that restarts now must have nothing to replay, or it could be stopped half way.
		if err := turn.Checkpoint(); err != nil {
			return err
		}
		positions <- turn.Positions()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return <-positions, nil
}

func (j *Job) changes() (total int64) {
	for _, t := range j.Status().Tables {
		total += t.Changes
	}
	return total
}
