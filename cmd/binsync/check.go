package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/status"
)

type checkResult struct {
	OK       bool             `json:"ok"`
	ExitCode int              `json:"exit_code"`
	Problems []status.Problem `json:"problems"`
	*preflight.Report
	Cutover *cutover.Report `json:"cutover,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "List every problem with its fix, then the plan",
		Long:  "Lists every problem at once, each with its fix, then the plan. It changes nothing, and works beside a daemon.",
		Args:  cobra.NoArgs,
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
			report, ahead := job.Check(ctx, cfg)
			err := report.Err()
			result := checkResult{err == nil, fault.ExitCode(err), status.ProblemsOf(err), report, ahead}
			if err := a.print(result, result.write); err != nil {
				return err
			}
			if err != nil {
				// The problems are the result; they are not printed twice.
				return &fault.Error{Code: result.ExitCode, Cause: "check found " + english.Plural(len(result.Problems), "problem", "")}
			}
			return nil
		}),
	}
}

func (r checkResult) write(w io.Writer) {
	writeProblems(w, r.Problems)
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "warning:", warning)
	}
	for _, hint := range r.Hints {
		fmt.Fprintln(w, "hint:", hint)
	}
	if len(r.LeftBehind) > 0 {
		fmt.Fprintln(w, "\nLeft behind on the source:")
	}
	for _, left := range r.LeftBehind {
		fmt.Fprintf(w, "  %s: %s\n", left.Kind, progress.Text(strings.Join(left.Names, ", ")))
	}
	if len(r.Tables) > 0 {
		r.writePlan(w)
	}
	if r.Sample != nil {
		r.Sample.Write(w)
	}
	if r.Cutover != nil {
		r.Cutover.Write(w, progress.Text)
	}
	if r.OK {
		fmt.Fprintln(w, "\nNo problems: the job can run.")
	}
}

func (r checkResult) writePlan(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nPlan (sizes are the source's estimates, spread evenly):\n\nTABLE\tRULE\tROWS\tSIZE\tTARGETS")
	for _, t := range r.Tables {
		targets := strings.Join(t.Targets, ", ")
		if len(t.Targets) == len(r.Shards) && len(t.Targets) > 4 {
			targets = fmt.Sprint("all ", len(t.Targets))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", progress.Text(t.Name), progress.Text(t.Rule), humanize.Comma(t.Rows), humanize.IBytes(uint64(t.Bytes)), targets)
	}
	fmt.Fprintln(table, "\nTARGET\tTABLES\tROWS\tDISK")
	for _, s := range r.Shards {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", s.Target, s.Tables, humanize.Comma(s.Rows), humanize.IBytes(uint64(s.Bytes)))
	}
	_ = table.Flush() // into memory
}
