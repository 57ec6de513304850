package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/status"
)

const (
	redialInterval = 100 * time.Millisecond
	// daemonGrace is how long a daemon may take to start or restart before Wait gives up on it.
	daemonGrace = 30 * time.Second
)

// Status describes the job, with or without a daemon. It never keeps one from starting.
func Status(ctx context.Context, cfg *config.Config) (status.Report, error) {
	report, err := statusCommand.Send(ctx, cfg, None{})
	if daemonAbsent(err) {
		return job.ReadStatus(cfg)
	}
	return report, err
}

// Wait blocks until the job has caught up. It outlasts a restart of the daemon.
func Wait(ctx context.Context, cfg *config.Config, log *slog.Logger) (status.Report, error) {
	var absentSince time.Time
	for {
		report, err := waitCommand.Send(ctx, cfg, None{})
		if !daemonAbsent(err) {
			return report, err
		}
		if absentSince.IsZero() || errors.Is(err, errLostDaemon) {
			absentSince = time.Now()
			if report, err = job.ReadStatus(cfg); err != nil {
				return report, err
			} else if report.Halt != nil {
				return report, fault.Halt(report.Halt.Cause, report.Halt.Remedy)
			}
			log.Info("waiting for the daemon to start")
		}
		if _, bounded := ctx.Deadline(); !bounded && time.Since(absentSince) > daemonGrace {
			return report, fmt.Errorf("%w; start one with `binsync run`", ErrNoDaemon)
		}
		select {
		case <-time.After(redialInterval):
		case <-ctx.Done():
			return report, ctx.Err()
		}
	}
}

func daemonAbsent(err error) bool {
	return errors.Is(err, ErrNoDaemon) || errors.Is(err, errLostDaemon)
}
