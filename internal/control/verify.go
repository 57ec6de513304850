package control

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/status"
	"github.com/binsync/binsync/pkg/verify"
)

const watchInterval = 500 * time.Millisecond

var verifyCommand = Command[verify.Request, *verify.Report]{"verify",
	func(ctx context.Context, j *job.Job, request verify.Request) (*verify.Report, error) {
		return j.Verify(ctx, request)
	}}

// Verify has the daemon compare, or does so itself if there is none. It shows watch the job's
// status from time to time.
func Verify(ctx context.Context, cfg *config.Config, log *slog.Logger, request verify.Request, watch func(*status.Report)) (*verify.Report, error) {
	stop := watching(ctx, watch, func(ctx context.Context) (status.Report, error) { return statusCommand.Send(ctx, cfg, None{}) })
	report, err := verifyCommand.Send(ctx, cfg, request)
	stop()
	if !errors.Is(err, ErrNoDaemon) {
		return report, err
	}
	j, err := job.Open(cfg, log)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	defer watching(ctx, watch, func(context.Context) (status.Report, error) { return j.Status(), nil })()
	return j.VerifyAlone(ctx, request)
}

func watching(ctx context.Context, watch func(*status.Report), fetch func(context.Context) (status.Report, error)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-time.After(watchInterval):
			case <-ctx.Done():
				return
			}
			if report, err := fetch(ctx); err == nil {
				watch(&report)
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}
