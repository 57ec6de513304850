package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
)

// SwitchRequest asks for a cutover or a rollback.
type SwitchRequest struct {
	// Timeout bounds the time from the first try at the fence to the switch.
	Timeout time.Duration `json:"timeout_ns"`
	// NoRollback cuts over without a reverse stream.
	NoRollback bool `json:"no_rollback"`
	// Alone says that no daemon runs the job, so the command must. It does not travel to a daemon.
	Alone bool `json:"-"`
}

// Outcome is the result of a cutover, a rollback or a finish.
type Outcome struct {
	Mode string `json:"mode"`
	// Already is set if there was nothing left to do.
	Already bool `json:"already"`
	// Daemon says whether one runs the job.
	Daemon bool `json:"daemon"`
	// PauseMilliseconds is the time from telling the application to wait to telling it to go on.
	PauseMilliseconds float64 `json:"write_pause_ms,omitempty"`
	// OldTables and TriggerFile are left for the operator.
	OldTables   []cutover.Table `json:"old_tables,omitempty"`
	TriggerFile string          `json:"trigger_file,omitempty"`
}

// Cutover moves the application to the targets. If it fails before the switch, nothing has changed.
func (j *Job) Cutover(ctx context.Context, r SwitchRequest) (outcome Outcome, err error) {
	err = j.steer(ctx, func(s stage) error {
		switch s.Phase {
		case switched:
			outcome.Already = true
			return nil
		case announcing:
			return j.announceAgain(ctx)
		case forward:
			if err := j.ready(); err != nil {
				return err
			}
			if err := j.streaming(ctx, r.Alone, func() error { return j.cutOver(ctx, r, &outcome) }); err != nil || !r.Alone {
				return err
			}
			// The session that would have done this may have been stopped first.
			if err := j.sealTargets(ctx); err != nil {
				j.log.Warn("the targets have no record of the switch until the next `binsync run`", "error", err)
			}
			return nil
		default:
			return s.refuse("cutover")
		}
	})
	outcome.Mode, outcome.Daemon = j.Status().Mode, !r.Alone
	return outcome, err
}

func (j *Job) cutOver(ctx context.Context, r SwitchRequest, outcome *Outcome) error {
	assessed, plan, err := j.assess(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(j.replicasKeepUp(ctx), assessed.Refusal(r.NoRollback), j.Verified()); err != nil {
		return err
	}
	layout := &assessed.Layout
	layout.OneWay = r.NoRollback
	m, err := j.newMove(ctx, cutover.Cutover, layout, plan, r.Timeout)
	if err != nil {
		return err
	}
	defer m.close()
	if !layout.OneWay {
		if err := m.from.RehearseTriggers(ctx); err != nil {
			return err
		}
		if m.reverse, err = j.reverseStart(layout, plan, assessed.Inputs); err != nil {
			return err
		}
	}
	if err := m.to.Analyze(ctx); err != nil {
		return err
	}
	return m.run(ctx, outcome)
}

// reverseStart returns the reverse stream's first checkpoint, but for its positions.
func (j *Job) reverseStart(layout *cutover.Layout, there *router.Plan, inputs []router.Input) (*checkpoint.Progress, error) {
	plan, err := cutover.NewReverse(j.cfg, layout).Plan(there, inputs)
	if err != nil {
		return nil, err
	}
	progress := &checkpoint.Progress{Streaming: true, Ledger: checkpoint.Ledger{JobID: rand.Text(), Reclaim: true}}
	for _, target := range j.cfg.Targets {
		progress.Sources = append(progress.Sources, checkpoint.Source{Name: target.Name, Database: target.Endpoint.Database})
	}
	for _, t := range plan.Tables {
		progress.Tables = append(progress.Tables, &checkpoint.Table{ID: t.ID, Input: t.Input, Rule: t.Rule, Provisioned: true})
	}
	// The definitions are written now, which keeps them out of the pause.
	return progress, errors.Join(j.store.Flow(reverseFlow).Save(progress), j.forgetVerified(reverseFlow, ""))
}

// Rollback moves the application back to the sources, and streams forward again.
func (j *Job) Rollback(ctx context.Context, r SwitchRequest) (outcome Outcome, err error) {
	err = j.steer(ctx, func(s stage) error {
		switch {
		case s.Phase == forward && s.RolledBack:
			outcome.Already = true
			return nil
		case s.Phase == returning:
			return j.announceAgain(ctx)
		case s.Phase != switched && s.Phase != announcing:
			return s.refuse("rollback")
		case s.Layout.OneWay:
			return fault.Halt("the cutover was made with --no-rollback, so the old tables lack what was written since",
				"go on with the targets: run `binsync cutover` if its hook has yet to succeed, then `binsync finish`")
		}
		if err := j.ready(); err != nil {
			return err
		}
		return j.streaming(ctx, r.Alone, func() error { return j.rollBack(ctx, s.Layout, r, &outcome) })
	})
	outcome.Mode, outcome.Daemon = j.Status().Mode, !r.Alone
	return outcome, err
}

func (j *Job) rollBack(ctx context.Context, layout *cutover.Layout, r SwitchRequest, outcome *Outcome) error {
	_, plan, err := j.load(j.forward)
	if err != nil {
		return err
	}
	m, err := j.newMove(ctx, cutover.Rollback, layout, plan, r.Timeout)
	if err != nil {
		return err
	}
	defer m.close()
	// The application has written to the targets, where no comparison has looked.
	if err := j.forgetVerified(forwardFlow, ""); err != nil {
		return err
	}
	if err := m.run(ctx, outcome); err != nil {
		return err
	}
	outcome.TriggerFile = existing(j.triggerFile(targetsTriggers))
	return nil
}

// Finish ends the reverse stream and removes binsync's own tables. The job then only tells the mode.
func (j *Job) Finish(ctx context.Context, r SwitchRequest) (outcome Outcome, err error) {
	err = j.steer(ctx, func(s stage) error {
		if outcome.Already = s.Phase == finished; !outcome.Already && s.Phase != switched {
			return s.refuse("finish")
		}
		outcome.OldTables, outcome.TriggerFile = s.Layout.Remains(), existing(j.triggerFile(sourcesTriggers))
		if outcome.Already {
			return nil
		}
		if s.streams() && j.ready() == nil {
			limited, cancel := context.WithTimeout(ctx, r.Timeout)
			defer cancel()
			if err := j.streaming(limited, r.Alone, func() error { return j.catchUpWithin(limited, r.Timeout) }); err != nil {
				j.log.Warn("the old tables lack the last changes", "error", err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := j.exclusively(func() error { return j.enter(finishing) }); err != nil {
			return err
		}
		return j.settle(ctx)
	})
	outcome.Mode, outcome.Daemon = j.Status().Mode, !r.Alone
	return outcome, err
}

// streaming runs a command that needs the stream. If no daemon runs the job, it does so meanwhile.
func (j *Job) streaming(ctx context.Context, alone bool, command func() error) error {
	if !alone {
		return command()
	}
	return j.runDuring(ctx, func() error {
		if err := j.awaitCaughtUp(ctx); err != nil {
			return err
		}
		return command()
	})
}

// sameTables fails if a plan's tables are not those that a cutover was prepared for.
func sameTables(prepared, now *router.Plan) error {
	differs := func(a, b *router.Plan) int {
		return slices.IndexFunc(a.Tables, func(t *router.Table) bool {
			other := b.ByID(t.ID)
			return len(t.Placements) > 0 && (other == nil || other.Def.Create != t.Def.Create || len(other.Origins) != len(t.Origins))
		})
	}
	for _, pair := range [][2]*router.Plan{{prepared, now}, {now, prepared}} {
		if i := differs(pair[0], pair[1]); i >= 0 {
			return fmt.Errorf("table %s is new, gone or changed; try again once `binsync wait` returns, after a restart of the daemon if `binsync status` does not list it", pair[0].Tables[i].ID)
		}
	}
	return nil
}
