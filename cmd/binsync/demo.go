package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/demo"
	"github.com/binsync/binsync/pkg/fault"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Split a busy database over four shards, on throwaway local servers",
		Long: `Split a busy database over four shards, on throwaway local servers.

The demo starts two servers on loopback, copies a parcel shop under live writes, kills and
resumes the daemon once, cuts over and compares every row. It uses the mysqld that BINSYNC_MYSQLD
names or one that is installed, and otherwise installs one in your cache directory.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			result, err := demo.Run(cmd.Context(), program, a.stderr)
			if cmd.Context().Err() != nil {
				return errors.New("the demo was interrupted; its servers and files are gone")
			}
			if err != nil {
				return err
			}
			if err := a.print(result, result.Write); err != nil || result.Differences() == 0 {
				return err
			}
			return fault.Differs(fmt.Sprintf("the shards differ from the source in %d rows", result.Differences()),
				"this is a fault in binsync: please report it with the output above")
		},
	}
}
