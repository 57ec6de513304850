package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
)

// busyPoll is how often Wait looks whether the copy is done.
const busyPoll = 5 * time.Millisecond

var errAborted = fault.Halt("the job was aborted", "start a new one with `binsync run`")

// Wait blocks until every table is copied and indexed, and what the sources had committed by then
// is applied. It needs Run, and fails if the job halts.
func (j *Job) Wait(ctx context.Context) error {
	if err := j.awaitCaughtUp(ctx); err != nil {
		return err
	}
	if failure := j.currentStage().HookFailure; failure != nil {
		return failure
	}
	return nil
}

func (j *Job) awaitCaughtUp(ctx context.Context) error {
	for settled := false; !settled; {
		err := j.withEngine(ctx, func(e *engine.Engine) error {
			if e.Busy() || j.currentStage().unsettled() {
				return nil
			}
			return e.Do(ctx, func(turn *engine.Turn) error {
				if err := turn.CatchUp(); err != nil {
					return err
				}
				settled = turn.Settled()
				return turn.Checkpoint()
			})
		})
		if errors.Is(err, errNoStream) {
			return nil
		}
		if err != nil {
			return err
		}
		if !settled {
			time.Sleep(busyPoll)
		}
	}
	j.update(func() { j.lastError = nil })
	return nil
}

// withEngine runs use with the current engine, and again with the next if that one ends first.
func (j *Job) withEngine(ctx context.Context, use func(*engine.Engine) error) error {
	for ctx.Err() == nil {
		j.mu.Lock()
		e, halt, aborted, changed := j.engine, j.control.Halt, j.aborted, j.changed
		idle := j.stage.idle()
		if !j.running || j.commands > 0 {
			halt = nil // Start or the command may clear it
		}
		j.mu.Unlock()
		switch {
		case aborted:
			return errAborted
		case halt != nil:
			return halt
		case idle:
			return errNoStream
		case e != nil:
			if err := use(e); !errors.Is(err, engine.ErrGone) {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Pause stops all reading and writing until Resume, also across restarts. It returns once the
// writes in flight have ended.
func (j *Job) Pause() error {
	if s := j.currentStage(); s.Phase != forward && s.Phase != switched {
		return s.refuse("pause")
	}
	return j.exclusively(func() error { return j.setControl(func(c *control) { c.Paused = true }) })
}

// Resume ends a pause, and tries again after a halt.
func (j *Job) Resume(context.Context) error {
	return j.setControl(func(c *control) { c.Paused, c.Halt = false, nil })
}

// RecopyRequest asks for a table to be copied again, or all of them if Table is empty.
type RecopyRequest struct {
	Table string `json:"table"`
	// Rules is a digest of those that the operator's config file has now.
	Rules string `json:"rules"`
}

// RecopyOf returns the request of an operator who has that config.
func RecopyOf(cfg *config.Config, table string) RecopyRequest {
	return RecopyRequest{Table: table, Rules: patternsOf(cfg)}
}

// Recopy empties a table's targets and copies it again, with its current definition and rule, from
// a new position. With no table it does so for all, whatever state the job and its log are in.
func (j *Job) Recopy(ctx context.Context, r RecopyRequest) error {
	if r.Rules != patternsOf(j.cfg) {
		return fault.Halt("the rules in the config file are not those that the daemon started with, so it would copy by the old ones",
			"stop the daemon, run `binsync recopy` again with the same arguments, then start it")
	}
	table := r.Table
	return j.beforeCutover(ctx, "recopy", func() error {
		progress, err := j.progress()
		if err != nil {
			return err
		}
		if table == "" {
			progress = startOver(progress)
		} else if err := forget(progress, table); err != nil {
			return err
		}
		if err := j.admit(ctx, progress, func(*router.Plan) error { return j.audit(ctx, progress.Ledger) }); err != nil {
			return err
		}
		if err := j.forgetVerified(forwardFlow, table); err != nil {
			return err
		}
		if table == "" {
			if err := os.RemoveAll(j.cfg.SpoolDir()); err != nil {
				return err
			}
		}
		return j.setControl(func(c *control) { c.Halt = nil })
	})
}

// beforeCutover runs a command that changes the targets, which it may only while the sources hold the live data.
func (j *Job) beforeCutover(ctx context.Context, name string, command func() error) error {
	return j.steer(ctx, func(s stage) error {
		if s.Phase != forward {
			return s.refuse(name)
		}
		return j.exclusively(command)
	})
}

func startOver(old *checkpoint.Progress) *checkpoint.Progress {
	ledger := checkpoint.Ledger{JobID: rand.Text(), Reclaim: true}
	if old != nil {
		ledger.Epoch = old.Ledger.Epoch
	}
	return &checkpoint.Progress{Ledger: ledger}
}

func forget(progress *checkpoint.Progress, table string) error {
	if progress == nil {
		return fault.Config("the job has no state, so table "+table+" cannot be copied again by itself",
			"start the job with `binsync run`, or run `binsync recopy` without a table if its state was lost")
	}
	i := slices.IndexFunc(progress.Tables, func(t *checkpoint.Table) bool { return t.ID == table })
	if i < 0 {
		return fault.Config(fmt.Sprintf("the job has no table %q", table), "use a name that `binsync status` lists")
	}
	progress.Tables, progress.Patterns = slices.Delete(progress.Tables, i, i+1), "" // it comes back at once, by the config
	return nil
}

// Abort gives the job up. It removes binsync's own tables and state, and leaves the copied rows.
func (j *Job) Abort(ctx context.Context) error {
	if j.currentStage().Phase == finished {
		return j.exclusively(j.removeState)
	}
	return j.beforeCutover(ctx, "abort", func() error {
		if err := j.release(ctx, j.forward); err != nil {
			return err
		}
		return j.removeState()
	})
}

func (j *Job) removeState() error {
	j.update(func() {
		if j.store != nil {
			_ = j.store.Close()
		}
		j.store, j.control, j.aborted = nil, control{}, true
	})
	return errors.Join(os.RemoveAll(j.cfg.SpoolDir()), os.RemoveAll(j.cfg.DifferencesPath()), os.RemoveAll(j.cfg.StatePath()))
}
