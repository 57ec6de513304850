package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) throttleCommand() *cobra.Command {
	var given config.Throttle
	cmd := &cobra.Command{
		Use:   "throttle",
		Short: "Show or change the running daemon's limits",
		Long: `Shows the limits on the copy and on verify, or changes them until the daemon restarts.
0 turns a limit off.`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.IntVar(&given.RowsPerSecond, "rows-per-second", 0, "most rows to read in a second")
	flags.Var((*size)(&given.BytesPerSecond), "bytes-per-second", "most bytes to read in a second, such as 20MiB")
	flags.IntVar(&given.ThreadsRunning, "threads-running", 0, "back off above this Threads_running")
	flags.IntVar(&given.HistoryLength, "history-length", 0, "back off above this InnoDB history length")
	flags.DurationVar(&given.ReplicaLag, "replica-lag", 0, "back off while a named replica is further behind")
	cmd.RunE = a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
		limits, err := control.Throttle.Send(ctx, cfg, nil)
		if errors.Is(err, control.ErrNoDaemon) {
			return fmt.Errorf("%w; set the limits under `throttle:` in the config", err)
		} else if err != nil {
			return err
		}
		override(cmd, "rows-per-second", &limits.RowsPerSecond, given.RowsPerSecond)
		override(cmd, "bytes-per-second", &limits.BytesPerSecond, given.BytesPerSecond)
		override(cmd, "threads-running", &limits.ThreadsRunning, given.ThreadsRunning)
		override(cmd, "history-length", &limits.HistoryLength, given.HistoryLength)
		override(cmd, "replica-lag", &limits.ReplicaLag, given.ReplicaLag)
		if limits, err = control.Throttle.Send(ctx, cfg, &limits); err != nil {
			return err
		}
		return a.print(limits, func(w io.Writer) {
			fmt.Fprintf(w, "rows_per_second: %d\nbytes_per_second: %s\nthreads_running: %d\nhistory_length: %d\nreplica_lag: %s\n",
				limits.RowsPerSecond, (*size)(&limits.BytesPerSecond), limits.ThreadsRunning, limits.HistoryLength, limits.ReplicaLag)
		})
	})
	return cmd
}

func override[T any](cmd *cobra.Command, flag string, limit *T, given T) {
	if cmd.Flags().Changed(flag) {
		*limit = given
	}
}

// size is a flag that takes bytes with a unit.
type size int64

func (*size) Type() string { return "size" }

func (s *size) String() string {
	if *s == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*s))
}

func (s *size) Set(text string) error {
	bytes, err := config.ParseBytes(text)
	*s = size(bytes)
	return err
}
