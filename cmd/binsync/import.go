package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/importer"
	"github.com/binsync/binsync/pkg/fault"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print a config made from a middleware's own files",
		Long: `Prints a config that places rows where the middleware looks for them. Passwords and the source
are written as variables. A table that cannot be expressed is excluded, and a note says why.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.Config("import needs the middleware's name", "run `binsync import mycat` or `binsync import shardingsphere`")
		},
	}
	cmd.AddCommand(a.importMycatCommand(), a.importSphereCommand())
	return cmd
}

func (a *app) importMycatCommand() *cobra.Command {
	var o importer.MycatOptions
	cmd := &cobra.Command{
		Use:     "mycat --schema FILE --rule FILE",
		Short:   "Read Mycat 1.6's schema.xml, rule.xml and the map files beside it",
		Example: "  binsync import mycat --schema conf/schema.xml --rule conf/rule.xml > binsync.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.printImport(importer.Mycat(o)) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.SchemaFile, "schema", "schema.xml", "the `file` with the tables and data nodes")
	flags.StringVar(&o.RuleFile, "rule", "rule.xml", "the `file` with the functions")
	flags.StringVar(&o.Database, "database", "", "the logical schema's `name`, if there are several")
	flags.StringVar(&o.Version, "mycat-version", "", "the `release` in use, such as 1.6-RELEASE or 1.6.7.4")
	flags.StringVar(&o.TimeZone, "time-zone", "", "the `zone` of Mycat's JVM")
	flags.StringVar(&o.Encoding, "encoding", "utf-8", "the map files' `encoding`")
	return cmd
}

func (a *app) importSphereCommand() *cobra.Command {
	var o importer.SphereOptions
	cmd := &cobra.Command{
		Use:     "shardingsphere FILE",
		Short:   "Read a ShardingSphere 5 YAML file",
		Example: "  binsync import shardingsphere conf/database-sharding.yaml > binsync.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			o.File = args[0]
			return a.printImport(importer.ShardingSphere(o))
		},
	}
	cmd.Flags().StringVar(&o.TimeZone, "time-zone", "", "the `zone` of the application's JVM")
	cmd.Flags().StringVar(&o.Encoding, "encoding", "utf-8", "the file's `encoding`")
	return cmd
}

func (a *app) printImport(result importer.Result, err error) error {
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		a.log.Warn(note)
	}
	return a.print(result, func(w io.Writer) { fmt.Fprint(w, result.Config) })
}
