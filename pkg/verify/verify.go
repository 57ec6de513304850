// Package verify compares the rows of a plan's origins with those of its nodes while the stream runs.
//
// A scan compares digests of the rows in a key range. It reads the two sides at different moments,
// so all it yields are suspects. A trial then reads those keys on both sides while it watches what
// the stream writes, and only a trial reports a difference. A Journal remembers the outcome, and
// which rows have changed since.
package verify

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// busyPoll is how often a check looks whether the engine's bulk work is done.
const busyPoll = 20 * time.Millisecond

// Verifier compares the two sides of one plan. It is safe for concurrent use.
type Verifier struct {
	Plan             *router.Plan
	Sources, Targets []refresh.Reader
	// ScanSources, if set, replace Sources for reading ranges. Each read must see all that the source had
	// committed before it.
	ScanSources []refresh.Reader
	TargetNames []string
	// Inspect returns, by node ID, how to read each node as it is defined now.
	Inspect func(context.Context) ([]*schema.Table, error)
	// Engine applies the stream. Where none runs, Backlog tells which rows it has yet to apply.
	Engine  *engine.Engine
	Backlog *Backlog

	Journal  *Journal
	Tuning   config.Tuning
	Throttle engine.Throttle
	Logger   *slog.Logger
}

// turn is the stream while it stands still for a trial. engine.Turn documents each method.
type turn interface {
	AwaitVisible() error
	CatchUp() error
	Settled() bool
}

// errUnsettled means that the targets wait for more than the stream, so no row can be judged.
var errUnsettled = errors.New("the targets are still being copied to or refreshed")

// check is one piece of work by a Verifier.
type check struct {
	*Verifier
	repair bool
	// workers and rangeRows size a scan.
	workers, rangeRows int
	// pace accounts for rows just read, and blocks until more may be.
	pace func(ctx context.Context, rows, bytes int) error
	// found is told of each difference.
	found func(*Difference) error
	// held is set where the caller already has the engine's turn.
	held *engine.Turn
}

func (v *Verifier) newCheck(repair bool) *check {
	return &check{
		Verifier: v, repair: repair, workers: v.Tuning.CopyWorkers, rangeRows: v.Tuning.ChunkRows,
		pace: v.Throttle.Wait, found: func(*Difference) error { return nil },
	}
}

// pageBytes bounds one read. Larger pages are no faster, and leave more rows in flight.
func (c *check) pageBytes() int { return int(min(4<<20, c.Tuning.Memory/4/int64(c.workers))) }

// inTurn runs a trial with the stream in its hands, again if the targets were not settled.
func (c *check) inTurn(ctx context.Context, run func(turn) error) error {
	switch {
	case c.held != nil:
		return run(c.held)
	case c.Engine == nil:
		return run(backlogTurn{c.Backlog, ctx})
	}
	for {
		if !c.Engine.Busy() {
			if err := c.withEngine(ctx, func(t *engine.Turn) error { return run(t) }); !errors.Is(err, errUnsettled) {
				return err
			}
		}
		select {
		case <-time.After(busyPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *check) withEngine(ctx context.Context, run func(*engine.Turn) error) error {
	if c.held != nil {
		return run(c.held)
	}
	return c.Engine.Do(ctx, run)
}

// catchUp returns once the targets are settled and have what the sources had committed.
func (c *check) catchUp(ctx context.Context) error { return c.inTurn(ctx, catchUp) }

func catchUp(t turn) error {
	if err := t.CatchUp(); err != nil {
		return err
	}
	if !t.Settled() {
		return errUnsettled
	}
	return nil
}

// explain returns engine.ErrGone in place of a failed read if the engine has ended or is about to,
// as it does for a schema change that the read ran into.
func (c *check) explain(ctx context.Context, err error) error {
	if err == nil || c.Engine == nil || c.held != nil || ctx.Err() != nil {
		return err
	}
	if gone := c.Engine.Do(ctx, (*engine.Turn).CatchUp); errors.Is(gone, engine.ErrGone) {
		return gone
	}
	return err
}
