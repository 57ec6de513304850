package job

import (
	"context"
	"errors"

	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/verify"
)

var (
	errNotStarted     = fault.Halt("the job has not been started, so there is nothing to compare", "start it with `binsync run`")
	errNothingStreams = fault.Halt("a comparison is not possible, since no stream keeps the two sides alike any more", "see `binsync status`")
)

// Verify compares the sources with the targets beside Run, once the copy is done. It outlasts
// retries and schema changes. While the job is paused or halted it works as VerifyAlone does,
// but cannot repair.
func (j *Job) Verify(ctx context.Context, request verify.Request) (report *verify.Report, err error) {
	err = j.withVerifier(ctx, func(ctx context.Context, v *verify.Verifier) error {
		report, err = v.Verify(ctx, request, j.cfg.DifferencesPath())
		request.Restart = false
		return err
	})
	switch {
	case !errors.Is(err, errNoStream):
		return report, err
	case request.Repair:
		return nil, j.whyNoStream()
	}
	return j.verifyStopped(ctx, request)
}

// VerifyAlone is Verify for a job that does not Run. It writes nothing, unless it is to repair:
// that needs the stream, which it then runs for as long as it takes.
func (j *Job) VerifyAlone(ctx context.Context, request verify.Request) (*verify.Report, error) {
	if progress, err := j.progress(); err != nil {
		return nil, err
	} else if progress == nil {
		return nil, errNotStarted
	}
	if !request.Repair {
		return j.verifyStopped(ctx, request)
	}
	var report *verify.Report
	err := j.runDuring(ctx, func() (err error) {
		report, err = j.Verify(ctx, request)
		return err
	})
	return report, err
}

// Verified returns nil if a full verify of every table has passed, and nothing has voided it since.
func (j *Job) Verified() error {
	journal, err := j.journal(forwardFlow)
	if err != nil {
		return err
	}
	return journal.Verified()
}

// Recheck compares what has changed since it was last compared. It returns what has changed
// meanwhile, and the error of Verified.
func (j *Job) Recheck(ctx context.Context) (left verify.Remainder, err error) {
	err = j.withVerifier(ctx, func(ctx context.Context, v *verify.Verifier) error {
		left, err = v.Recheck(ctx)
		return err
	})
	if errors.Is(err, errNoStream) {
		err = j.whyNoStream()
	}
	return left, err
}

// RecheckIn is Recheck within a turn of the current engine, without the throttle.
func (j *Job) RecheckIn(ctx context.Context, turn *engine.Turn) error {
	j.mu.Lock()
	attached := j.verifier
	j.mu.Unlock()
	return attached.RecheckIn(ctx, turn)
}

func (j *Job) whyNoStream() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.control.Halt != nil {
		return j.control.Halt
	}
	if j.stage.idle() {
		return errNothingStreams
	}
	return errPaused
}
