package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
)

// betweenTries lets the traffic that queued behind a fence run before the next.
const betweenTries = 500 * time.Millisecond

// move is a cutover or a rollback, which are the same steps in opposite directions.
type move struct {
	*Job
	direction cutover.Direction
	layout    *cutover.Layout
	plan      *router.Plan // forward
	timeout   time.Duration
	from, to  *cutover.Side
	counters  *cutover.Counters
	// logs are those of the side that is moved to.
	logs []*binlog.Source
	// reverse is the first checkpoint of a cutover's reverse stream, but for its positions.
	reverse *checkpoint.Progress
}

func (j *Job) newMove(ctx context.Context, direction cutover.Direction, layout *cutover.Layout, plan *router.Plan, timeout time.Duration) (*move, error) {
	m := &move{Job: j, direction: direction, layout: layout, plan: plan, timeout: timeout}
	// This also waits for a reverse stream that is starting, and dropping triggers.
	if err := j.catchUpWithin(ctx, timeout); err != nil {
		return nil, err
	}
	if err := m.connect(ctx); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *move) connect(ctx context.Context) (err error) {
	if m.from, err = m.layout.OldSide(m.cfg); err != nil {
		return err
	}
	if m.to, err = m.layout.NewSide(m.cfg); err != nil {
		return err
	}
	if m.direction == cutover.Rollback {
		m.from, m.to = m.to, m.from
	}
	if err := errors.Join(m.from.Connect(ctx), m.to.Connect(ctx)); err != nil {
		return err
	}
	servers := m.cfg.Targets
	if m.direction == cutover.Rollback {
		servers = m.cfg.Sources
	}
	for _, server := range servers {
		log, err := binlog.Connect(ctx, server.Endpoint)
		if err != nil {
			return err
		}
		m.logs = append(m.logs, log)
	}
	m.counters, err = cutover.NewCounters(ctx, m.plan, m.from, m.to, m.direction == cutover.Rollback)
	return err
}

func (m *move) close() {
	for _, side := range []*cutover.Side{m.from, m.to} {
		if side != nil {
			side.Close()
		}
	}
	for _, log := range m.logs {
		log.Close()
	}
}

func (m *move) run(ctx context.Context, outcome *Outcome) error {
	if err := m.shrinkRemainder(ctx); err != nil {
		return err
	}
	err := cutover.BeforeFence.Run(ctx, m.cfg, m.direction)
	if err != nil && ctx.Err() == nil {
		err = fault.Halt(err.Error(), "mend the hook and try again; nothing has changed")
	}
	var began time.Time
	if err == nil {
		began, err = m.tryUntilTimeout(ctx)
	}
	// From here on the steps must be taken, whether or not the caller still waits.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		if hookErr := cutover.Abandoned.Run(ctx, m.cfg, m.direction); hookErr != nil {
			err = errors.Join(err, hookErr)
		}
		return err
	}
	pausepoint.At("switch-committed")
	if m.currentStage().unsettled() {
		if err := m.step(ctx); err != nil {
			return err
		}
	}
	pause := time.Since(began)
	outcome.PauseMilliseconds = float64(pause.Microseconds()) / 1000
	m.log.Info("switched", "command", m.direction, "write_pause", pause.Round(100*time.Microsecond))
	return m.settle(ctx)
}

// tryUntilTimeout returns when the try that succeeded stopped the writes.
func (m *move) tryUntilTimeout(ctx context.Context) (began time.Time, err error) {
	limited, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	for {
		if began, err = m.try(limited); err == nil {
			return began, nil
		}
		if liftErr := m.settle(context.WithoutCancel(ctx)); liftErr != nil {
			return began, errors.Join(err, fmt.Errorf("the fence is not lifted yet, which `binsync run` keeps trying: %w", liftErr))
		}
		if !errors.Is(err, cutover.ErrBusy) || !sleep(limited, betweenTries) {
			break
		}
	}
	if _, explained := fault.As(err); explained {
		return began, err
	}
	if limited.Err() == nil || ctx.Err() != nil {
		return began, fmt.Errorf("the %s was given up and nothing has changed: %w", m.direction, err)
	}
	causes := append([]string{fault.CauseOf(err)}, m.from.LongTransactions(ctx)...)
	return began, fmt.Errorf("the %s did not finish within %s, so the fence is lifted and nothing has changed: %s", m.direction, m.timeout, strings.Join(causes, "; "))
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// try fences one side, drains it and commits the switch. After an error the fence may still be set.
func (m *move) try(ctx context.Context) (began time.Time, err error) {
	if err := m.approach(ctx); err != nil {
		return began, err
	}
	pausepoint.At("before-fence")
	if m.direction == cutover.Cutover {
		err = m.enter(fencing, func(s *stage) { s.Layout = m.layout })
	} else {
		err = m.enter(fencingTargets)
	}
	if err != nil {
		return began, err
	}
	began = time.Now()
	pausepoint.At("fence-recorded")
	if err := m.from.Fence(ctx); err != nil {
		return began, fmt.Errorf("setting the fence: %w", err)
	}
	pausepoint.At("fence-set")
	if err := m.from.AwaitXA(ctx); err != nil {
		return began, err
	}
	last, err := m.drain(ctx)
	if err != nil {
		return began, fmt.Errorf("applying the last changes: %w", err)
	}
	pausepoint.At("fence-drained")
	return began, m.exclusively(func() error { return m.commit(ctx, last) })
}

// approach leaves as little as it can for the pause.
func (m *move) approach(ctx context.Context) error {
	if err := m.from.AwaitXA(ctx); err != nil {
		return err
	}
	if err := m.counters.Anticipate(ctx, m.timeout); err != nil {
		return err
	}
	if err := m.shrinkRemainder(ctx); err != nil {
		return err
	}
	began := time.Now()
	if err := m.catchUpWithin(ctx, m.timeout); err != nil {
		return err
	}
	return m.tooFarBehind("the stream", time.Since(began))
}

// commit makes the other side the one that counts. No stream runs.
func (m *move) commit(ctx context.Context, last []binlog.Position) error {
	if err := m.from.Holds(ctx); err != nil {
		return err
	}
	if m.direction == cutover.Rollback {
		if err := m.to.Holds(ctx); err != nil {
			return err
		}
	} else if m.layout.External {
		if err := checkpoint.Put(m.store, watchRecord, last); err != nil {
			return err
		}
	}
	if err := m.counters.Carry(ctx); err != nil {
		return err
	}
	if !m.layout.OneWay {
		if err := m.startOpposite(ctx); err != nil {
			return err
		}
	}
	pausepoint.At("switch-prepared")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case m.direction == cutover.Rollback:
		return m.enter(returning, func(s *stage) { s.HookFailure = nil })
	case cutover.Switch.Command(m.cfg) != "":
		return m.enter(announcing)
	}
	return m.enter(switched)
}

// startOpposite has the opposite stream start after binsync's own last write, so that nothing goes
// round, and before the application's first.
func (m *move) startOpposite(ctx context.Context) (err error) {
	next, flow := m.reverse, reverseFlow
	if m.direction == cutover.Rollback {
		flow = forwardFlow
		if next, err = m.progress(); err != nil {
			return err
		}
	}
	heads := make([]binlog.Position, len(m.logs))
	for i, log := range m.logs {
		if heads[i], err = log.Head(ctx); err != nil {
			return err
		}
		heads[i].Logged = false // every write that matters was acknowledged, and so is visible
		next.Sources[i].Position, next.Sources[i].AppliedThrough = heads[i], time.Now()
	}
	for _, t := range next.Tables {
		// Nobody has watched this table, so the engine compares the ones that it may have changed.
		if t.Rule == "" && !t.Input.Duplicate {
			t.Since = heads
		}
	}
	return m.store.Flow(flow).Save(next)
}
