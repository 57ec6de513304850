package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Block until the copy is done and the source's current position is applied",
		Long: `Blocks until the copy is done and the source's current position is applied.
It exits 3 if the job halts, and 1 at the timeout or after 30 seconds without a daemon.`,
		Args: cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			report, err := control.Wait(ctx, cfg, a.log)
			if errors.Is(err, context.DeadlineExceeded) {
				return fmt.Errorf("not caught up after %s; `binsync status` says what the job is waiting for", timeout)
			} else if err != nil {
				return err
			}
			return a.printCaughtUp(&report)
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long")
	return cmd
}
