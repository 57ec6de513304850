package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binsync/binsync/internal/scaffold"
	"github.com/binsync/binsync/pkg/fault"
)

type initResult struct {
	Config    string   `json:"config"`
	Tables    int      `json:"tables"`
	Variables []string `json:"variables"`
}

func (a *app) initCommand() *cobra.Command {
	var o scaffold.Options
	cmd := &cobra.Command{
		Use:   "init --source URL [--target URL]...",
		Short: "Read a source and write a commented config",
		Long: `Reads a source's tables and writes a commented config that suggests shard keys, children
and global tables. It writes passwords as variables, and never replaces a file.`,
		Example: `  binsync init --source 'mysql://binsync:${OLD_PASSWORD}@db-old.example.com/shop' --shards 4`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.init(cmd, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Source.URL, "source", "", "the source's `URL`")
	flags.StringArrayVar(&o.Targets, "target", nil, "a target's `URL`; repeat it in shard order")
	flags.IntVar(&o.Shards, "shards", 2, "placeholder targets to write instead")
	flags.StringVar(&o.Source.PasswordFile, "password-file", "", "`file` that holds the source's password")
	flags.StringVar(&o.Source.Socket, "socket", "", "the source's Unix socket `file`")
	flags.StringVar(&o.Source.TLS.Mode, "tls-mode", "", "the source's TLS `mode`, as in the config")
	flags.StringVar(&o.Source.TLS.CA, "tls-ca", "", "CA certificate `file` of the source")
	flags.StringVar(&o.Source.TLS.Cert, "tls-cert", "", "client certificate `file`")
	flags.StringVar(&o.Source.TLS.Key, "tls-key", "", "client key `file`")
	cobra.CheckErr(cmd.MarkFlagRequired("source"))
	cmd.MarkFlagsMutuallyExclusive("target", "shards")
	return cmd
}

func (a *app) init(cmd *cobra.Command, o scaffold.Options) error {
	const mostShards = 1024
	if o.Shards < 1 || o.Shards > mostShards {
		return fault.Config("--shards is out of range", fmt.Sprint("give 1 to ", mostShards))
	}
	// The config may be written elsewhere, and its paths start at its own directory.
	for _, path := range []*string{&o.Source.PasswordFile, &o.Source.Socket, &o.Source.TLS.CA, &o.Source.TLS.Cert, &o.Source.TLS.Key} {
		if absolute, err := filepath.Abs(*path); *path != "" && err == nil && !strings.HasPrefix(*path, "~/") {
			*path = absolute
		}
	}
	draft, err := scaffold.Write(cmd.Context(), o)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(a.configPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // it holds no password
	if err != nil {
		return fault.Config("cannot write the config: "+err.Error(), "name a new file with -c")
	}
	_, err = file.WriteString(draft.Text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return a.print(initResult{a.configPath, draft.Tables, draft.Variables}, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s with %d tables. Review its targets and rules, then run `binsync check`.\n", a.configPath, draft.Tables)
		if len(draft.Variables) > 0 {
			fmt.Fprintf(w, "It reads its passwords from the environment: %s\n", strings.Join(draft.Variables, ", "))
		}
	})
}
