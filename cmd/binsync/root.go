package main

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
)

// version is set by the release build.
var version string

// commands lists the subcommands in the order of the help text.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.initCommand(),
		a.importCommand(),
		a.checkCommand(),
		a.routeCommand(),
		a.runCommand(),
		a.statusCommand(),
		a.waitCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.throttleCommand(),
		a.verifyCommand(),
		a.cutoverCommand(),
		a.rollbackCommand(),
		a.finishCommand(),
		a.recopyCommand(),
		a.abortCommand(),
		a.demoCommand(),
	}
}

// app holds what every subcommand shares.
type app struct {
	configPath string
	json       bool
	verbose    bool

	stdin  *bufio.Reader
	stdout io.Writer
	// stderr keeps log lines above the progress display, if one is shown.
	stderr *progress.Screen
	log    *slog.Logger

	started bool // the command line was understood
	printed bool // a result is on stdout
}

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: bufio.NewReader(stdin), stdout: stdout, stderr: progress.NewScreen(stderr)}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = fault.Config(err.Error(), "see `"+cmd.CommandPath()+" --help`")
	}
	if err != nil {
		a.printError(err)
	}
	return fault.ExitCode(err)
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "binsync",
		Short: "Move live MySQL tables into shards and keep them exact until the cutover",
		Long: `binsync moves live MySQL tables into shards and keeps them exact until the cutover.

Exit codes: 0 done, 1 failed and worth a retry, 2 usage or config,
3 refused or halted and needs a person, 4 data differs.`,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.begin,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configPath, "config", "c", "binsync.yaml", "the job's config `file`")
	flags.BoolVar(&a.json, "json", false, "print results and logs as JSON")
	flags.BoolVar(&a.verbose, "verbose", false, "log details too")
	cobra.CheckErr(root.MarkPersistentFlagFilename("config", "yaml", "yml"))
	root.AddCommand(a.commands()...)
	return root
}

func (a *app) begin(cmd *cobra.Command, _ []string) error {
	// Cobra checks these later, when their errors would not count as usage errors.
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	a.started = true
	options := &slog.HandlerOptions{}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	a.log = slog.New(slog.NewTextHandler(a.stderr, options))
	if a.json {
		a.log = slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return nil
}

// withConfig makes a RunE that loads the config first.
func (a *app) withConfig(run func(ctx context.Context, cfg *config.Config, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load(a.configPath)
		if err != nil {
			return err
		}
		return run(cmd.Context(), cfg, args)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
