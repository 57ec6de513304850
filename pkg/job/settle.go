package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
)

// settleRetry is short, since the application may be waiting.
const settleRetry = 250 * time.Millisecond

// steer runs one of the commands that depend on the phase, after the others and after the steps
// that an interrupted one has left.
func (j *Job) steer(ctx context.Context, command func(stage) error) error {
	select {
	case j.helm <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-j.helm }()
	if err := j.settle(ctx); err != nil {
		return err
	}
	return command(j.currentStage())
}

// keepSettled takes the steps that a crash or a failure has left, also while the job is halted.
func (j *Job) keepSettled(ctx context.Context) {
	var logged string
	for ctx.Err() == nil {
		j.mu.Lock()
		unsettled, changed := j.stage.unsettled(), j.changed
		j.mu.Unlock()
		if !unsettled {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		} else if err := j.steer(ctx, func(stage) error { return nil }); err != nil && ctx.Err() == nil {
			if err.Error() != logged {
				logged = err.Error()
				j.log.Error("the switch is not settled", "error", err)
			}
			sleep(ctx, settleRetry)
		}
	}
}

// settle leads from a passing phase to one that lasts. The caller steers.
func (j *Job) settle(ctx context.Context) error {
	for j.currentStage().unsettled() {
		if err := j.step(ctx); err != nil {
			j.update(func() { j.stuck = err })
			return err
		}
	}
	return nil
}

// step ends a passing phase. Any part of it may have been done before. A switch that is not
// committed is undone, and one that is committed is completed.
func (j *Job) step(ctx context.Context) error {
	s := j.currentStage()
	old, err := s.Layout.OldSide(j.cfg)
	if err != nil {
		return err
	}
	defer old.Close()
	if s.Phase == fencing {
		return j.then(old.Lift(ctx), forward, func(s *stage) { s.Layout = nil })
	}
	targets, err := s.Layout.NewSide(j.cfg)
	if err != nil {
		return err
	}
	defer targets.Close()
	switch {
	case s.Phase == announcing:
		return j.then(j.announce(ctx, cutover.Cutover), switched)
	case s.Phase == fencingTargets && s.HookFailure != nil:
		return j.then(targets.Lift(ctx), announcing)
	case s.Phase == fencingTargets:
		return j.then(targets.Lift(ctx), switched)
	case s.Phase == returning:
		return j.then(j.reopen(ctx, old, s.Triggers), returned)
	case s.Phase == returned:
		return j.then(j.takeTargetsBack(ctx, s.Layout, targets), forward, func(s *stage) { *s = stage{RolledBack: true} })
	}
	return j.then(j.leave(ctx, s.Layout), finished)
}

// then enters a phase if the work that leads there has succeeded.
func (j *Job) then(failure error, next phase, changes ...func(*stage)) error {
	if failure != nil {
		return failure
	}
	pausepoint.At("step-done")
	return j.enter(next, changes...)
}

// announce runs the switch hook. If that fails nobody knows where the application is, so the job
// stays as it is until the operator decides.
func (j *Job) announce(ctx context.Context, direction cutover.Direction) error {
	err := cutover.Switch.Run(ctx, j.cfg, direction)
	if err == nil || ctx.Err() != nil {
		return err
	}
	failure := fault.Halt(err.Error()+"; the source stays fenced, since the application may have moved", "mend the hook and run `binsync cutover` again, or run `binsync rollback`")
	if direction == cutover.Rollback {
		failure = fault.Halt(err.Error()+"; the targets stay fenced, since the application may have moved", "mend the hook and run `binsync rollback` again")
	}
	return errors.Join(failure, j.restage(func(s *stage) error {
		s.HookFailure = failure
		return nil
	}))
}

func (j *Job) announceAgain(ctx context.Context) error {
	err := j.restage(func(s *stage) error {
		s.HookFailure = nil
		return nil
	})
	if err != nil {
		return err
	}
	return j.settle(context.WithoutCancel(ctx))
}

// reopen gives the old tables back to the application.
func (j *Job) reopen(ctx context.Context, old *cutover.Side, triggers []cutover.Trigger) error {
	if err := old.RestoreTriggers(ctx, triggers); err != nil {
		return err
	}
	pausepoint.At("triggers-restored")
	if err := old.Lift(ctx); err != nil {
		return err
	}
	return j.announce(ctx, cutover.Rollback)
}

// takeTargetsBack readies the targets for the forward stream. They stay fenced for a while, so that a
// client that is slow to hear of the rollback gets an error instead of writing there.
func (j *Job) takeTargetsBack(ctx context.Context, layout *cutover.Layout, targets *cutover.Side) error {
	pausepoint.At("rollback-linger")
	if !layout.External && !sleep(ctx, j.cfg.Cutover.Linger) {
		return ctx.Err()
	}
	if err := j.release(ctx, j.reverseLeg(layout)); err != nil {
		return err
	}
	var dropped []cutover.Trigger
	err := targets.DropTriggers(ctx, func(triggers []cutover.Trigger) error {
		dropped = append(dropped, triggers...)
		return j.writeTriggers(targetsTriggers, dropped)
	})
	if err != nil {
		return err
	}
	return errors.Join(targets.Lift(ctx), os.RemoveAll(j.triggerFile(sourcesTriggers)), j.store.Flow(reverseFlow).Clear())
}

// leave removes binsync's own tables from both sides.
func (j *Job) leave(ctx context.Context, layout *cutover.Layout) error {
	pausepoint.At("finish-recorded")
	err := j.release(ctx, j.forward)
	if !layout.OneWay {
		err = errors.Join(err, j.release(ctx, j.reverseLeg(layout)))
	}
	return errors.Join(err, os.RemoveAll(j.cfg.SpoolDir()), j.setControl(func(c *control) { *c = control{} }))
}

func (j *Job) release(ctx context.Context, l *leg) error {
	writer, err := j.openApplier(ctx, l)
	if err != nil {
		return err
	}
	defer writer.Close()
	return writer.Release(ctx)
}

// The files that hold the triggers dropped from each side.
const (
	sourcesTriggers = ".old-triggers.sql"
	targetsTriggers = ".target-triggers.sql"
)

func (j *Job) triggerFile(side string) string { return filepath.Join(j.cfg.StateDir, j.cfg.Name+side) }

func (j *Job) writeTriggers(side string, triggers []cutover.Trigger) error {
	j.log.Info("dropping triggers, which would fire again on the rows that binsync writes", "count", len(triggers), "saved_in", j.triggerFile(side))
	return os.WriteFile(j.triggerFile(side), []byte(cutover.TriggerScript(triggers)), 0o600)
}

// saveOldTriggers adds to those that a rollback puts back.
func (j *Job) saveOldTriggers(triggers []cutover.Trigger) error {
	err := j.restage(func(s *stage) error {
		s.Triggers = slices.Clone(s.Triggers)
		for _, t := range triggers {
			if !slices.ContainsFunc(s.Triggers, t.Is) {
				s.Triggers = append(s.Triggers, t)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.writeTriggers(sourcesTriggers, j.currentStage().Triggers)
}

// existing returns path if there is such a file.
func existing(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
