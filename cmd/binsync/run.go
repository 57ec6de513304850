package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/daemon"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/status"
)

func (a *app) runCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Copy the tables and keep them in sync",
		Long: `Checks the job, creates the target databases and tables, copies, then streams.
It resumes by itself. The first signal lets writes in flight finish; a second stops at once.`,
		Args: cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			options := daemon.Options{Once: once, Version: buildVersion(), Log: a.log}
			if a.stderr.Terminal() && !a.json {
				options.Screen = a.stderr
			}
			report, err := daemon.Run(ctx, cfg, options)
			if err != nil {
				return err
			}
			if once {
				return a.printCaughtUp(&report)
			}
			return a.printOutcome(&report, "stopped")
		}),
	}
	cmd.Flags().BoolVar(&once, "once", false, "exit when the copy is done and the source's position at that moment is applied")
	return cmd
}

// printOutcome prints the status with --json, and otherwise one line.
func (a *app) printOutcome(report *status.Report, outcome string) error {
	return a.print(report, func(w io.Writer) { fmt.Fprintf(w, "%s: %s\n", report.Job, outcome) })
}

func (a *app) printCaughtUp(report *status.Report) error {
	total := report.Totals()
	return a.printOutcome(report, fmt.Sprintf("caught up (tables: %d, rows copied: %s, changes applied: %s)",
		len(report.Tables), humanize.Comma(total.RowsCopied), humanize.Comma(total.Changes)))
}
