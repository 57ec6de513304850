// Package scaffold writes a first config from a live source.
package scaffold

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// Options describes the servers. Paths in Source are written as given.
type Options struct {
	Source  config.Connection
	Targets []string // URLs
	// Shards is the number of placeholders to write if there are no Targets.
	Shards int
}

// Draft is a config that holds no password.
type Draft struct {
	Text   string
	Tables int
	// Variables must be set before the config loads.
	Variables []string
}

// Write reads the source's tables and drafts a config for them.
func Write(ctx context.Context, o Options) (*Draft, error) {
	source, err := config.Resolve("old", o.Source)
	if err != nil {
		return nil, err
	}
	tables, err := readTables(ctx, source)
	if err != nil {
		return nil, err
	}
	w := &writer{}
	w.WriteString("# Written by `binsync init`. The rules are suggestions: review them, then run `binsync check`.\n")
	fmt.Fprintf(w, "name: %s\n", scalar(jobName(source.Database)))
	w.WriteString("state_dir: ./state      # checkpoint, spool and control socket; relative to this file\n")
	w.WriteString("listen: 127.0.0.1:9410  # status page and metrics, read-only\n")
	w.source(o.Source)
	w.tables(tables, w.targets(o, source.Database))
	w.WriteString("\n# To go easier on the servers:\n# throttle:\n#   rows_per_second: 20000\n#   threads_running: 50\n")
	return &Draft{w.String(), len(tables), w.variables}, nil
}

func readTables(ctx context.Context, source mysqlconn.Endpoint) ([]*schema.Table, error) {
	db := source.Open()
	defer db.Close()
	listed, err := schema.List(ctx, db, source.Database)
	if err != nil {
		return nil, source.Explain(err)
	}
	var names []schema.Name
	for _, table := range listed {
		if !strings.HasPrefix(table, "_binsync_") {
			names = append(names, schema.Name{DB: source.Database, Table: table})
		}
	}
	if len(names) == 0 {
		return nil, fault.Config(fmt.Sprintf("user %q sees no table in database %q on %s", source.User, source.Database, source.Address),
			"end the source's URL with the database's name, and grant that user SELECT on it")
	}
	tables, err := schema.Load(ctx, db, names...)
	return tables, source.Explain(err)
}

type writer struct {
	strings.Builder
	variables []string
}

func (w *writer) source(conn config.Connection) {
	fmt.Fprintf(w, "\nsources:\n  - name: old\n    url: %s\n", w.url(conn.URL, "SOURCE_PASSWORD"))
	for _, setting := range [][2]string{{"password_file", conn.PasswordFile}, {"socket", conn.Socket}} {
		if setting[1] != "" {
			fmt.Fprintf(w, "    %s: %s\n", setting[0], scalar(setting[1]))
		}
	}
	var tls []string
	for _, setting := range [][2]string{{"mode", conn.TLS.Mode}, {"ca", conn.TLS.CA}, {"cert", conn.TLS.Cert}, {"key", conn.TLS.Key}} {
		if setting[1] != "" {
			tls = append(tls, setting[0]+": "+scalar(setting[1]))
		}
	}
	if len(tls) > 0 {
		fmt.Fprintf(w, "    tls: {%s}\n", strings.Join(tls, ", "))
	}
}

func (w *writer) targets(o Options, database string) (names []string) {
	w.WriteString("\n# List order is shard order. binsync creates the databases and tables.\n")
	urls := o.Targets
	if len(urls) == 0 {
		w.WriteString("# Replace these placeholders with your servers.\n")
		for i := range o.Shards {
			urls = append(urls, fmt.Sprintf("mysql://binsync:${TARGET_PASSWORD}@db-%d.example.com:3306/%s_%[1]d", i, url.PathEscape(database)))
		}
	}
	w.WriteString("targets:\n")
	for i, target := range urls {
		names = append(names, fmt.Sprint("dn", i))
		fmt.Fprintf(w, "  - {name: %s, url: %s}\n", names[i], w.url(target, "TARGET_PASSWORD"))
	}
	return names
}

var (
	urlPassword = regexp.MustCompile(`(?s)^([^:]*://[^:]*:)(.+)(@[^@]*)$`)
	variable    = regexp.MustCompile(`^\$\{(\w+)\}$`)
)

// url puts a variable in the place of a password that was given as text.
func (w *writer) url(text, fallback string) string {
	if parts := urlPassword.FindStringSubmatch(text); parts != nil {
		name := fallback
		if given := variable.FindStringSubmatch(parts[2]); given != nil {
			name = given[1]
		}
		if text = parts[1] + "${" + name + "}" + parts[3]; !slices.Contains(w.variables, name) {
			w.variables = append(w.variables, name)
		}
	}
	return strconv.Quote(text)
}

func (w *writer) tables(tables []*schema.Table, targets []string) {
	suggestions := suggest(tables, targets)
	w.WriteString("\n# The first entry that matches a table decides. A name may be a pattern, such as \"log_*\".\ntables:\n")
	for _, t := range tables {
		fmt.Fprintf(w, "  - name: %s  # about %s rows, %s\n", scalar(globChars.ReplaceAllString(t.Name.Table, `\$0`)),
			humanize.Comma(t.EstimatedRows), humanize.IBytes(uint64(t.EstimatedBytes)))
		if s, ok := suggestions[t]; ok {
			fmt.Fprintf(w, "    %s  # %s\n", s.rule, unprintable.ReplaceAllString(s.reason, " "))
		}
	}
}

var (
	globChars   = regexp.MustCompile(`[*?\[\\]`)
	unprintable = regexp.MustCompile(`[\pC\pZ]+`)
	plainWord   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInName   = regexp.MustCompile(`\W+`)
)

// scalar writes text so that YAML reads it back unchanged.
func scalar(text string) string {
	if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func jobName(database string) string {
	name := notInName.ReplaceAllString(database, "_")
	return name[:min(len(name), 40)]
}
