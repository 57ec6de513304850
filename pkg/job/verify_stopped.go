package job

import (
	"context"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/verify"
)

// verifyStopped compares while no engine runs. Should one start, the rows that it writes are all in
// the backlog, so none is taken for damaged.
func (j *Job) verifyStopped(ctx context.Context, request verify.Request) (*verify.Report, error) {
	var options engine.Options
	var journal *verify.Journal
	var l *leg
	err := j.exclusively(func() (err error) {
		if l = j.currentLeg(); !j.currentStage().streams() {
			return errNothingStreams
		}
		if options.Progress, options.Plan, err = j.load(l); err != nil {
			return err
		}
		if err := copied(options.Progress); err != nil {
			return err
		}
		journal, err = j.track(l.flow, &options)
		return err
	})
	if err != nil {
		return nil, err
	}
	closeReaders, err := j.openReaders(ctx, l.cfg, &options)
	if err != nil {
		return nil, err
	}
	defer closeReaders()
	v := j.newVerifier(l.cfg, journal, &options)
	v.Backlog, err = verify.OpenBacklog(ctx, verify.BacklogOptions{
		Plan: options.Plan, Progress: options.Progress, Sources: options.Sources,
		SpoolDir: j.cfg.SpoolDir(), Memory: j.cfg.Tuning.Memory, Logger: j.log,
	})
	if err != nil {
		return nil, err
	}
	defer v.Backlog.Close()
	return v.Verify(ctx, request, j.cfg.DifferencesPath())
}

func copied(progress *checkpoint.Progress) error {
	const remedy = "let `binsync run` finish it (after `binsync resume`, if the job is paused or halted), then verify again"
	if progress.Change != nil {
		return fault.Halt("a schema change has yet to reach every target", remedy)
	}
	unfinished := slices.IndexFunc(progress.Tables, func(t *checkpoint.Table) bool {
		return t.Rule != "" && (len(t.Copies) > 0 || t.Sweep != nil || t.Stale != checkpoint.Fresh)
	})
	if unfinished < 0 {
		return nil
	}
	return fault.Halt("the copy of table "+progress.Tables[unfinished].ID+" is not finished, and nothing is copying it", remedy)
}
