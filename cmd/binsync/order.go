package main

import (
	"context"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/status"
)

// order runs a command on the job, with or without a daemon, and prints its outcome.
func order[Request any](ctx context.Context, a *app, cfg *config.Config,
	command control.Command[Request, status.Report], request Request, outcome string,
) error {
	report, err := command.Run(ctx, cfg, a.log, request)
	if err != nil {
		return err
	}
	if !report.Running && report.Phase != status.PhaseNew && !report.Paused {
		outcome += " at the next `binsync run`"
	}
	return a.printOutcome(&report, outcome)
}
