package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) recopyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recopy [TABLE]",
		Short: "Copy one table, or all, again",
		Long: `Empties the table on the targets and copies it again, with its current definition and rule.
Without a table it does so for all, which also recovers from a purged binlog or a lost state file.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, args []string) error {
			return order(ctx, a, cfg, control.Recopy, strings.Join(args, ""), "the copy starts over")
		}),
	}
}
