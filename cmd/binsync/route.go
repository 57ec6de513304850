package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/locate"
	"github.com/binsync/binsync/pkg/config"
)

func (a *app) routeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "route TABLE VALUE...",
		Short: "Print the target and table of a key",
		Long: `Prints where the table keeps a row whose shard, parent or lookup column has this value.
It needs no server unless the rule looks something up. Where several columns decide, give a
value for each, in order or as COLUMN=VALUE. NULL is SQL's NULL.`,
		Example: "  binsync route orders 42\n  binsync route orders customer_id=42 id=7\n  binsync route orders -- -1",
		Args:    cobra.MinimumNArgs(2),
		RunE: a.withConfig(func(ctx context.Context, cfg *config.Config, args []string) error {
			answer, err := locate.Find(ctx, cfg, args[0], args[1:])
			if err != nil {
				return err
			}
			if answer.Note != "" {
				a.log.Warn(answer.Note)
			}
			return a.print(answer, func(w io.Writer) {
				for _, place := range answer.Places {
					writePlace(w, place)
				}
			})
		}),
	}
}

func writePlace(w io.Writer, place locate.Place) {
	fmt.Fprintf(w, "%s  %s.%s", place.Target, place.Database, place.Table)
	switch {
	case place.Orphan:
		fmt.Fprintf(w, "  (%s refers to no row yet)", place.Key)
	case place.Key != "":
		fmt.Fprintf(w, "  (%s)", place.Key)
	}
	fmt.Fprintln(w)
}
