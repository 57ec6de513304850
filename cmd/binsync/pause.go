package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pause",
		Short: "Stop reading and writing until resume",
		Long: `Stops the copy and the stream until resume, also across restarts.
The source must keep its binlog for as long as the pause lasts.`,
		Args: cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			return order(ctx, a, cfg, control.Pause, control.None{}, "paused")
		}),
	}
}
