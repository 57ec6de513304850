package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/replica"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/status"
	"github.com/binsync/binsync/pkg/verify"
)

// PlanCutover changes nothing. Its error is what stands in the way, but for a verify that has yet to
// run. Once a cutover has begun there is no report.
func (j *Job) PlanCutover(ctx context.Context, r SwitchRequest) (*cutover.Report, error) {
	switch s := j.currentStage(); s.Phase {
	case forward:
	case finishing, finished:
		return nil, s.refuse("cutover")
	default:
		return nil, nil //nolint:nilnil // Cutover deals with these phases
	}
	assessed, _, err := j.assess(ctx)
	if err != nil {
		return nil, errors.Join(j.ready(), err)
	}
	verified := j.Verified()
	if assessed.Unverified = errors.Is(verified, verify.ErrUnverified); assessed.Unverified || errors.Is(verified, errNotStarted) {
		verified = nil
	}
	err = errors.Join(j.ready(), j.streamKeepsUp(), j.replicasKeepUp(ctx), verified, assessed.Refusal(r.NoRollback))
	assessed.Problems = status.ProblemsOf(err)
	return &assessed.Report, err
}

// assess returns what a cutover would meet, and the plan that this holds for.
func (j *Job) assess(ctx context.Context) (*cutover.Assessment, *router.Plan, error) {
	progress, err := j.progress()
	if err != nil {
		return nil, nil, err
	}
	checked := j.preflight(ctx, progress, preflight.Options{Leftovers: true})
	if err := checked.Err(); err != nil {
		return nil, nil, err
	}
	assessed, err := cutover.Assess(ctx, j.cfg, checked)
	if err != nil {
		return nil, nil, err
	}
	assessed.Notes = append(assessed.Notes, assessed.LongTransactions...)
	return assessed, checked.Plan, nil
}

// ready refuses a job whose stream does not carry all that the other side needs.
func (j *Job) ready() error {
	j.mu.Lock()
	control := j.control
	j.mu.Unlock()
	switch {
	case control.Halt != nil:
		return fault.Halt("the job is halted: "+control.Halt.Cause, control.Halt.Remedy)
	case control.Paused:
		return errPaused
	}
	const remedy = "try again once `binsync wait` returns"
	switch j.Status().Phase {
	case status.PhaseNew:
		return fault.Halt("the copy has not begun", "start it with `binsync run`")
	case status.PhaseCopying:
		return fault.Halt("the copy is not complete", remedy)
	case status.PhaseIndexing:
		return fault.Halt("the indexes on the targets are still being built", remedy)
	}
	return nil
}

func (j *Job) tooFarBehind(what string, lag time.Duration) error {
	if lag <= j.cfg.Cutover.MaxLag {
		return nil
	}
	return fault.Halt(fmt.Sprintf("%s is %s behind, and cutover.max_lag is %s", what, lag.Round(time.Millisecond), j.cfg.Cutover.MaxLag),
		"try again once it has caught up")
}

func (j *Job) streamKeepsUp() error {
	var problems []error
	for _, source := range j.Status().Sources {
		if source.LagSeconds != nil {
			problems = append(problems, j.tooFarBehind("the stream from "+source.Name, time.Duration(*source.LagSeconds*float64(time.Second))))
		}
	}
	return errors.Join(problems...)
}

func (j *Job) replicasKeepUp(ctx context.Context) error {
	var problems []error
	for _, target := range j.cfg.Targets {
		for _, r := range target.Replicas {
			problems = append(problems, j.replicaKeepsUp(ctx, target.Name, r))
		}
	}
	return errors.Join(problems...)
}

func (j *Job) replicaKeepsUp(ctx context.Context, target string, r config.Replica) error {
	db := r.Endpoint.Open()
	defer func() { _ = db.Close() }()
	what := fmt.Sprintf("replica %s of target %s", r.Name, target)
	lag, err := replica.Lag(ctx, db)
	if err != nil {
		return fault.Halt(fmt.Sprintf("the lag of %s is unknown: %v", what, err), "mend the replica, or take it out of the config")
	}
	return j.tooFarBehind(what, lag)
}
