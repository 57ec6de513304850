package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/job"
)

func (a *app) recopyCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "recopy [TABLE]",
		Short: "Copy one table, or all, again",
		Long: `Empties the table on the targets and copies it again, with its current definition and rule.
Without a table it does so for all, which also recovers from a purged binlog or a lost state file.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, args []string) error {
			if len(args) == 0 && !yes {
				if err := a.confirmInTerminal(ctx, "Empty every table of job "+cfg.Name+" on the targets and copy it again?"); err != nil {
					return err
				}
			}
			return order(ctx, a, cfg, control.Recopy, job.RecopyOf(cfg, strings.Join(args, "")), "the copy starts over")
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask in a terminal")
	return cmd
}
