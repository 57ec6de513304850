package main

import (
	"context"
	"io"
	"log/slog"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) statusCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the job's progress and lag, and what it waits for",
		Long:  "Shows the job's progress and lag, and what it waits for. With no daemon it shows the last checkpoint.",
		Args:  cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			if watch {
				return a.watchStatus(ctx, cfg)
			}
			report, err := control.Status(ctx, cfg)
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { new(progress.Meter).Write(w, &report, math.MaxInt) })
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "refresh every second, with rates and estimates")
	return cmd
}

func (a *app) watchStatus(ctx context.Context, cfg *config.Config) error {
	var meter progress.Meter
	screen, lines := progress.NewScreen(a.stdout), slog.New(slog.NewTextHandler(a.stdout, nil))
	for {
		report, err := control.Status(ctx, cfg)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // a signal is how a watch ends
		} else if err != nil {
			return err
		}
		meter.Observe(&report, time.Now())
		switch {
		case a.json:
			if err := a.print(report, nil); err != nil {
				return err
			}
		case screen.Terminal():
			screen.Show(meter.Frame(&report, screen))
		default:
			meter.Log(lines, &report)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
