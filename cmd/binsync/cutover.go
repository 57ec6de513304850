package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/verify"
)

// switchFlags are shared by cutover, rollback and finish.
type switchFlags struct {
	job.SwitchRequest
	yes bool
}

func newSwitchFlags(cmd *cobra.Command, timeoutUsage string) *switchFlags {
	f := &switchFlags{SwitchRequest: job.SwitchRequest{Alone: true}}
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().DurationVar(&f.Timeout, "timeout", 10*time.Second, timeoutUsage)
	cmd.Args = cobra.NoArgs
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.Timeout <= 0 {
			return fault.Config("--timeout is out of range", "write a time above zero, such as 10s")
		}
		return nil
	}
	return f
}

func (f *switchFlags) confirm(ctx context.Context, a *app, question string) error {
	if f.yes {
		return nil
	}
	return a.confirm(ctx, question)
}

// send runs the command. If its answer is lost, so is the knowledge of how far it got.
func (f *switchFlags) send(ctx context.Context, a *app, cfg *config.Config, command control.Command[job.SwitchRequest, job.Outcome]) (job.Outcome, error) {
	outcome, err := command.Run(ctx, cfg, a.log, f.SwitchRequest)
	if err != nil && outcome.Mode == "" {
		if _, explained := fault.As(err); !explained {
			err = fmt.Errorf("%w; the daemon completes or undoes what was begun, after a restart if need be, and `binsync status` shows which", err)
		}
	}
	return outcome, err
}

type cutoverResult struct {
	*job.Outcome
	*cutover.Report
}

func (a *app) cutoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cutover",
		Short: "Fence the source and switch the application to the targets",
		Long: `Lists what the targets will lack, asks, then fences the source, applies the last changes and switches.
Writes on the targets then stream back, so that a rollback loses nothing. If the switch is not reached
in time, the fence is lifted and nothing has changed. It runs a full verify first if none has passed.`,
	}
	flags := newSwitchFlags(cmd, "lift the fence and give up after this long")
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would happen and what stands in the way, and change nothing")
	cmd.Flags().BoolVar(&flags.NoRollback, "no-rollback", false, "cut over without a reverse stream, and so without a way back")
	cmd.RunE = a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
		report, refusal := control.PlanCutover.Run(ctx, cfg, a.log, flags.SwitchRequest)
		if report != nil && (!a.json || *dryRun || refusal != nil) {
			if err := a.print(report, func(w io.Writer) { writeCutoverPlan(w, report, flags.NoRollback) }); err != nil {
				return err
			}
		}
		switch {
		case refusal != nil:
			return refusal
		case *dryRun && report == nil:
			return fault.Halt("a cutover has already begun", "see `binsync status`")
		case *dryRun:
			if !a.json {
				fmt.Fprintln(a.stdout, "Dry run: nothing stands in the way, and nothing was changed.")
			}
			return nil
		}
		return a.cutOver(ctx, cfg, flags, report)
	})
	return cmd
}

// writeCutoverPlan leaves the problems to the command's error.
func writeCutoverPlan(w io.Writer, report *cutover.Report, oneWay bool) {
	shown := *report
	shown.Problems = nil
	if !oneWay {
		shown.NoRollback = nil
	}
	shown.Write(w, progress.Text)
	if report.Unverified {
		fmt.Fprintln(w, "\nNo full verify has passed yet, so the cutover begins with one.")
	}
	fmt.Fprintln(w)
}

func (a *app) cutOver(ctx context.Context, cfg *config.Config, flags *switchFlags, report *cutover.Report) error {
	if report != nil && report.Unverified {
		if flags.confirm(ctx, a, "Run a full verify now?") != nil {
			return fault.Halt("no full verify has passed", "run `binsync verify`, or pass --yes to have it run")
		}
		if err := a.verifyForCutover(ctx, cfg); err != nil {
			return err
		}
	}
	question := "Fence the source and switch job " + cfg.Name + " to the targets?"
	if flags.NoRollback {
		question += " There will be no way back."
	}
	if err := flags.confirm(ctx, a, question); err != nil {
		return err
	}
	outcome, err := flags.send(ctx, a, cfg, control.Cutover)
	if err != nil {
		return err
	}
	return a.print(cutoverResult{&outcome, report}, func(w io.Writer) {
		writeSwitch(w, outcome, "The application is on the targets")
		if !outcome.Already && !flags.NoRollback {
			fmt.Fprintln(w, "Writes there stream back to the old tables: `binsync rollback` returns to them, `binsync finish` ends the job.")
		}
	})
}

func (a *app) verifyForCutover(ctx context.Context, cfg *config.Config) error {
	report, err := control.Verify(ctx, cfg, a.log, verify.Request{}, a.verifyProgress())
	a.stderr.Show("")
	switch {
	case err != nil:
		return err
	case report.Err() != nil || !a.json:
		return errors.Join(a.print(report, report.Write), report.Err())
	}
	return nil
}

func writeSwitch(w io.Writer, outcome job.Outcome, where string) {
	fmt.Fprintf(w, "%s (mode %s).", where, outcome.Mode)
	switch {
	case outcome.Already:
		fmt.Fprint(w, " Nothing was left to do.")
	case outcome.PauseMilliseconds > 0:
		fmt.Fprintf(w, " The write pause was %.0f ms.", outcome.PauseMilliseconds)
	}
	fmt.Fprintln(w)
	if !outcome.Daemon {
		fmt.Fprintln(w, "No daemon is running: start `binsync run` now, for the stream and /v1/mode.")
	}
}
