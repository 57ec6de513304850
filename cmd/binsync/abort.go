package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) abortCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "abort",
		Short: "Give the job up and remove binsync's own tables and state",
		Long:  "Gives the job up: ends the daemon and removes binsync's own tables and state. The copied rows stay.",
		Args:  cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			if !yes {
				if err := a.confirmInTerminal(ctx, "Give up job "+cfg.Name+"? It cannot be resumed."); err != nil {
					return err
				}
			}
			return order(ctx, a, cfg, control.Abort, control.None{}, "aborted; the copied tables are still on the targets and no longer kept in sync")
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask in a terminal")
	return cmd
}
