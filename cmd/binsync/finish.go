package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) finishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "finish",
		Short: "Stop the reverse stream and remove binsync's own tables",
		Long: `Ends a job that has cut over: stops the reverse stream, removes binsync's own tables and lists the old
tables, which it leaves for you to drop. No rollback is possible afterwards.`,
	}
	flags := newSwitchFlags(cmd, "wait this long for the reverse stream to catch up")
	cmd.RunE = a.withConfig(func(ctx context.Context, cfg *config.Config, _ []string) error {
		if err := flags.confirm(ctx, a, "Finish job "+cfg.Name+"? It cannot be rolled back afterwards."); err != nil {
			return err
		}
		outcome, err := flags.send(ctx, a, cfg, control.Finish)
		if err != nil {
			return err
		}
		return a.print(outcome, func(w io.Writer) {
			fmt.Fprintf(w, "Finished (mode %s). The old data is left for you to drop, once you no longer want it:\n", outcome.Mode)
			fmt.Fprintln(w, "  SET foreign_key_checks = 0; -- lets a parent go before its children")
			for _, t := range outcome.OldTables {
				fmt.Fprintf(w, "  DROP TABLE %s; -- on %s\n", progress.Text(t.Name.SQL()), t.Server)
			}
			if outcome.TriggerFile != "" {
				fmt.Fprintln(w, "The triggers that these tables had are in", outcome.TriggerFile)
			}
		})
	})
	return cmd
}
