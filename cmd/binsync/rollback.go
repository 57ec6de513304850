package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback",
		Short: "Fence the targets and switch the application back to the source",
		Long: `Fences the targets, applies their last changes to the old tables and switches back. The job then
streams forward again, and a new cutover can follow.`,
	}
	flags := newSwitchFlags(cmd, "lift the fence and give up after this long")
	cmd.RunE = a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
		if err := flags.confirm(ctx, a, "Fence the targets and switch job "+cfg.Name+" back to the source?"); err != nil {
			return err
		}
		outcome, err := flags.send(ctx, a, cfg, control.Rollback)
		if err != nil {
			return err
		}
		return a.print(outcome, func(w io.Writer) {
			writeSwitch(w, outcome, "The application is back on the source")
			if outcome.TriggerFile != "" {
				fmt.Fprintln(w, "The triggers that were dropped from the targets are in", outcome.TriggerFile)
			}
		})
	})
	return cmd
}
