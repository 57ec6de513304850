package rig

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
)

// Password is that of binsync's accounts. It has every character that is special in a URL, and reaches the config
// through a variable.
const Password = passwordMark + "@:/#%41?&"

// passwordMark finds the password in any output, however it was escaped.
const passwordMark = "Zq7Secret"

// Least privileges, which every test therefore proves to be enough.
const (
	sourcePrivileges = "SELECT"
	targetPrivileges = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, TRIGGER"
)

var jobs atomic.Int64

// Options choose a job's servers. The zero value is two shards on the default shared servers.
type Options struct {
	Pair    Pair
	Shards  int
	Source  *localdb.Server   // instead of the pair's
	Targets []*localdb.Server // instead of the pair's; shards take them in turn
}

// Job is a config, its databases and its state directory. Its exported fields may change between commands:
// the config file is written again for each.
type Job struct {
	Name    string
	Source  *DB   // named "old"
	Sources []*DB // Source, then those of AddSource
	Targets []*DB // named dn0, dn1, ...

	Tables   string            // the YAML list under "tables:", at any indentation
	Tuning   map[string]string // the keys under "tuning:"
	Settings string            // more top-level YAML
	Edit     func(config string) string
	Env      []string // more variables for the program
	Dir      string   // the working directory, with binsync.yaml and state/
	Listen   string

	t       testing.TB
	daemon  *Process // the latest
	history []*Process
}

// New creates an empty source database and binsync's accounts. Target databases are left to binsync.
func New(t testing.TB, o Options) *Job {
	t.Helper()
	listen, err := localdb.FreeAddr(t.Context())
	check(t, err)
	j := &Job{Name: fmt.Sprint("job", jobs.Add(1)), Tuning: map[string]string{}, Listen: listen, t: t}
	j.Dir = filepath.Join(scratch, j.Name)
	check(t, os.MkdirAll(j.pauseDir(), 0o700))

	if o.Source == nil {
		o.Source = o.Pair.source(t)
	}
	if o.Targets == nil {
		o.Targets = o.Pair.targets(t)
	}
	j.Source = j.AddSource("old", o.Source)
	for i := range cmp.Or(o.Shards, 2) {
		target := j.newAccount(o.Targets[i%len(o.Targets)], fmt.Sprint("dn", i), "writer")
		target.Grant(targetPrivileges)
		j.Targets = append(j.Targets, target)
	}
	t.Cleanup(j.report)
	return j
}

// AddSource adds an empty source database.
func (j *Job) AddSource(name string, server *localdb.Server) *DB {
	j.t.Helper()
	source := j.newAccount(server, name, "reader")
	source.Create()
	source.Grant(sourcePrivileges)
	source.GrantGlobal("REPLICATION SLAVE, REPLICATION CLIENT")
	if version := server.Binary.Version; version != localdb.MariaDB {
		if source.Value("SELECT @@gtid_mode") != "ON" {
			source.GrantGlobal("RELOAD")
		}
		if version != "5.7" {
			source.GrantGlobal("XA_RECOVER_ADMIN")
		}
	} else {
		source.GrantGlobal("REPLICA MONITOR")
	}
	j.Sources = append(j.Sources, source)
	return source
}

func (j *Job) newAccount(server *localdb.Server, name, role string) *DB {
	j.t.Helper()
	d := newDB(j.t, server, name, j.Name+"_"+name, j.Name+"_"+role)
	d.Admin(fmt.Sprintf("CREATE USER IF NOT EXISTS %s IDENTIFIED BY '%s'", d.User, Password))
	return d
}

// Config is the text of binsync.yaml.
func (j *Job) Config() string {
	var b strings.Builder
	fmt.Fprintf(&b, "name: %s\nstate_dir: ./state\nlisten: %s\n", j.Name, j.Listen)
	writeServers(&b, "sources", j.Sources)
	writeServers(&b, "targets", j.Targets)
	if len(j.Tuning) > 0 {
		b.WriteString("tuning:\n")
	}
	for _, key := range slices.Sorted(maps.Keys(j.Tuning)) {
		fmt.Fprintf(&b, "  %s: %s\n", key, j.Tuning[key])
	}
	fmt.Fprintf(&b, "tables:\n%s\n%s\n", dedent(j.Tables), dedent(j.Settings))
	if j.Edit != nil {
		return j.Edit(b.String())
	}
	return b.String()
}

func writeServers(b *strings.Builder, key string, databases []*DB) {
	fmt.Fprintf(b, "%s:\n", key)
	for _, d := range databases {
		fmt.Fprintf(b, "  - name: %s\n    url: mysql://%s:${DB_PASSWORD}@%s/%s\n", d.Name, d.User, d.Addr, d.Database)
	}
}

// dedent removes the first line's indentation from every line, so that YAML can be indented like the Go around it.
func dedent(text string) string {
	text = strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n")
	indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	return strings.ReplaceAll(text[len(indent):], "\n"+indent, "\n")
}

// StateDir is the job's state_dir.
func (j *Job) StateDir() string { return filepath.Join(j.Dir, "state") }

// report checks what every test must show, and prints the program's output if the test failed.
func (j *Job) report() {
	for _, p := range j.history {
		p.inspect()
	}
	entries, _ := filepath.Glob(filepath.Join(j.StateDir(), "*"))
	for _, path := range entries {
		content, _ := os.ReadFile(path)
		j.noPassword(path, string(content))
	}
	if j.t.Failed() {
		j.t.Logf("config:\n%s", j.Config())
		for _, p := range j.history[max(0, len(j.history)-4):] {
			j.t.Log(p)
		}
	}
	_ = os.RemoveAll(j.Dir)
}

func (j *Job) noPassword(where, text string) {
	j.t.Helper()
	if strings.Contains(text, passwordMark) {
		j.t.Errorf("%s shows the password", where)
	}
}
