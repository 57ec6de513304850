package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/status"
	"github.com/binsync/binsync/pkg/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var request verify.Request
	var level string
	cmd := &cobra.Command{
		Use:   "verify [TABLE...]",
		Short: "Compare every row on the source with the targets",
		Long: `Compares the source with all targets while it is being written, and names each row that is missing,
extra, different, duplicated or on the wrong shard. An interrupted verify goes on where it stopped.
It exits 4 if a row differs, and 3 if no daemon is applying changes that the source has had since.`,
	}
	cmd.RunE = a.withConfig(func(ctx context.Context, cfg *config.Config, tables []string) error {
		if level != "full" && level != "count" {
			return fault.Config(fmt.Sprintf("--level cannot be %q", level), "write full or count")
		}
		if cmd.Flags().Changed("columns") && len(request.Columns) == 0 {
			return fault.Config("--columns names no column", "list some, as in --columns price,state")
		}
		request.Tables, request.Count = tables, level == "count"
		report, err := control.Verify(ctx, cfg, a.log, request, a.verifyProgress())
		a.stderr.Show("")
		if err != nil && ctx.Err() != nil {
			return errors.New("interrupted; the same command goes on from here")
		}
		if err != nil {
			return err
		}
		return errors.Join(a.print(report, report.Write), report.Err())
	})
	flags := cmd.Flags()
	flags.StringVar(&level, "level", "full", "`depth`: full compares every column, count only which rows each target holds")
	flags.StringSliceVar(&request.Columns, "columns", nil, "compare only the key and these `columns`")
	flags.BoolVar(&request.Repair, "repair", false, "write the rows that differ again from the source, then compare them again")
	flags.BoolVar(&request.Restart, "restart", false, "begin anew even if a verify was interrupted")
	cmd.MarkFlagsMutuallyExclusive("level", "columns")
	return cmd
}

// verifyProgress returns a function that draws a bar on a terminal, and logs a line now and then elsewhere.
func (a *app) verifyProgress() func(*status.Report) {
	const logEvery = 10 * time.Second
	var first *status.VerifyProgress
	var firstAt time.Time
	loggedAt := time.Now()
	return func(r *status.Report) {
		line := "waiting for " + progress.Text(r.WaitingFor)
		if now := r.Verify.Running; now != nil {
			if first == nil || now.Rows < first.Rows {
				first, firstAt = now, time.Now()
			}
			rate := float64(now.Rows-first.Rows) / max(time.Since(firstAt).Seconds(), 0.001)
			line = fmt.Sprintf("%s  %s rows  %s  ETA %s", progress.Bar(float64(now.Rows)/float64(max(now.RowsExpected, 1))),
				humanize.Comma(now.Rows), progress.Rate(rate), progress.ETA(now.RowsExpected-now.Rows, rate))
			if r.Throttled {
				line += "  waiting for " + progress.Text(r.WaitingFor)
			}
		}
		if a.stderr.Terminal() && !a.json {
			a.stderr.Show("verify: " + line)
		} else if time.Since(loggedAt) >= logEvery {
			loggedAt = time.Now()
			a.log.Info("verifying", "progress", line)
		}
	}
}
