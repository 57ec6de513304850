package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) resumeCommand() *cobra.Command {
	var skipDDL bool
	command := &cobra.Command{
		Use:   "resume",
		Short: "Go on after a pause or a halt",
		Long:  "Goes on after a pause or a halt. A halt whose cause is still there comes back.",
		Args:  cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			if skipDDL {
				return order(ctx, a, cfg, control.SkipDDL, control.None{}, "resumed after the statement")
			}
			return order(ctx, a, cfg, control.Resume, control.None{}, "resumed")
		}),
	}
	command.Flags().BoolVar(&skipDDL, "skip-ddl", false, "pass the statement that halted the job, if the targets agree with what it did")
	return command
}
