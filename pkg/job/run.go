package job

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 5 * time.Second
	// healthyAfter is how long a session must last for its predecessor's failure to be over.
	healthyAfter = 5 * time.Second
)

// Run keeps the targets in sync until ctx ends or the job is aborted. It retries transient
// failures for ever, and waits through pauses and halts. With once, it returns when Wait does.
func (j *Job) Run(ctx context.Context, once bool) error {
	j.update(func() { j.running = true })
	defer j.update(func() { j.running = false })
	defer background(ctx, j.keepSettled)()
	defer background(ctx, j.watchRetention)()
	if !once {
		defer j.reconcile(ctx)()
		j.supervise(ctx)
		return nil
	}
	stop := background(ctx, j.supervise)
	err := j.Wait(ctx)
	stop()
	if err != nil && ctx.Err() != nil {
		return errors.New("stopped before the copy was done and the stream had caught up; the next run goes on from here")
	}
	return err
}

// runDuring starts and runs a job that has no daemon, for as long as a command takes.
func (j *Job) runDuring(ctx context.Context, command func() error) error {
	if err := j.Start(ctx); err != nil {
		return err
	}
	defer background(ctx, func(ctx context.Context) { _ = j.Run(ctx, false) })() // it fails only with once
	return command()
}

// background runs work until stop, which waits for it.
func background(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (j *Job) supervise(ctx context.Context) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = firstRetry, slowestRetry
	for {
		session, end := context.WithCancel(ctx)
		if !j.awaitTurn(ctx, end) {
			end()
			return
		}
		began := time.Now()
		err := j.session(session)
		retry := j.conclude(err, session.Err() != nil)
		j.turn.Unlock()
		if time.Since(began) > healthyAfter {
			delays.Reset()
		}
		if retry {
			select {
			case <-time.After(delays.NextBackOff()):
			case <-session.Done():
			}
		}
		end()
	}
}

// awaitTurn takes the turn once a session may run. It returns false if none ever will.
func (j *Job) awaitTurn(ctx context.Context, end func()) bool {
	for ctx.Err() == nil {
		j.turn.Lock()
		j.mu.Lock()
		aborted, changed := j.aborted, j.changed
		ready := !aborted && j.commands == 0 && !j.control.Paused && j.control.Halt == nil && phases[j.stage.Phase].flow != ""
		j.endSession = end
		if !ready {
			j.endSession = nil
		}
		j.mu.Unlock()
		if ready {
			return true
		}
		j.turn.Unlock()
		if aborted {
			return false
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// conclude records how a session ended, and reports whether to back off before the next.
func (j *Job) conclude(err error, stopped bool) (retry bool) {
	if halt, halted := fault.As(err); halted {
		// The wrapping says where it happened.
		halt = &fault.Error{Code: fault.ExitHalt, Cause: fault.CauseOf(err), Remedy: halt.Remedy}
		j.log.Error("halted", "cause", halt.Cause, "remedy", halt.Remedy)
		j.update(func() {
			j.control.Halt, j.lastError = halt, nil
			if err := checkpoint.Put(j.store, controlRecord, j.control); err != nil {
				j.log.Warn("the halt is not in the state file", "error", err)
			}
		})
		return false
	}
	if err == nil || stopped || errors.Is(err, engine.ErrReplan) {
		return false
	}
	j.log.Warn("retrying from the last checkpoint", "error", err)
	j.update(func() { j.lastError, j.retries = err, j.retries+1 })
	return true
}

// exclusively runs a command with the session stopped. The next one starts afterwards.
func (j *Job) exclusively(command func() error) error {
	j.update(func() {
		j.commands++
		if j.endSession != nil {
			j.endSession()
		}
	})
	defer j.update(func() { j.commands-- })
	j.turn.Lock()
	defer j.turn.Unlock()
	return command()
}
