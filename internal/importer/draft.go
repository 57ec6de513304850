// Package importer writes a config from the files of Mycat or ShardingSphere.
package importer

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/internal/locate"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// sourceVariable stands for the old database, of which a middleware's files know nothing.
const sourceVariable = "SOURCE_URL"

// Result is a config and what a person must know about it.
type Result struct {
	Config string `json:"config"`
	// Variables are those that the config reads from the environment.
	Variables []string `json:"variables"`
	// Notes lists what could not be expressed, and what was assumed.
	Notes []string `json:"notes"`
}

type server struct {
	Name string `yaml:"name"`
	URL  string `yaml:"url"`
	// variable holds its password.
	variable string
}

// draft is a config in the making.
type draft struct {
	name    string
	targets []server
	known   map[string]bool // targets by name
	tables  []config.Table
	index   map[string]int // tables by name
	notes   []string
}

func newDraft(name string) *draft {
	return &draft{name: cmp.Or(identifier(name), "shards"), known: map[string]bool{}, index: map[string]int{}}
}

var notWord = regexp.MustCompile(`\W+`)

func identifier(text string) string {
	const longest = 40
	text = notWord.ReplaceAllString(text, "_")
	return text[:min(len(text), longest)]
}

func (d *draft) note(format string, args ...any) {
	// A note becomes a comment, so no name in it may end the line.
	d.notes = append(d.notes, strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
}

var hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?$`)

// addTarget takes an address or a JDBC URL. The account names the variable for the password.
func (d *draft) addTarget(name, account, user, address, database string) {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "?")
	for _, scheme := range []string{"jdbc:mysql://", "jdbc:mariadb://"} {
		address = strings.TrimPrefix(address, scheme)
	}
	host, path, _ := strings.Cut(address, "/")
	database = cmp.Or(database, path)
	target := server{Name: name, variable: strings.ToUpper(identifier(account)) + "_PASSWORD"}
	target.URL = fmt.Sprintf("mysql://%s:${%s}@%s/%s", url.User(user), target.variable, host, url.PathEscape(database))
	if !hostAndPort.MatchString(host) || user == "" || database == "" {
		target.variable = strings.ToUpper(identifier(name)) + "_URL"
		target.URL = "${" + target.variable + "}"
		d.note("target %s: its user, address and database do not name one MySQL database, so its URL is left to %s", name, target.URL)
	}
	d.targets, d.known[name] = append(d.targets, target), true
}

// add takes a table, or excludes it and says why: a later pattern must not place it by another rule.
func (d *draft) add(t config.Table, problem error) {
	if _, twice := d.index[t.Name]; twice {
		d.note("table %s is defined twice, and only the first definition is used", t.Name)
		return
	}
	if problem == nil {
		problem = d.check(t)
	}
	if problem != nil {
		var causes []string
		for _, err := range fault.List(problem) {
			if f, ok := fault.As(err); ok {
				causes = append(causes, strings.TrimPrefix(f.Cause, "table "+t.Name+": "))
			} else {
				causes = append(causes, err.Error())
			}
		}
		d.note("table %s is left out: %s", t.Name, strings.Join(causes, "; "))
		t = config.Table{Name: t.Name, Exclude: true}
	}
	d.index[t.Name], d.tables = len(d.tables), append(d.tables, t)
}

// check tries a table's rules as `check` would, as far as that needs no server.
func (d *draft) check(t config.Table) error {
	cfg := &config.Config{Sources: []config.Server{{Endpoint: mysqlconn.Endpoint{Database: d.name}}}, Tables: []config.Table{t}}
	for last := t; last.Parent != nil; cfg.Tables = append(cfg.Tables, last) {
		last = d.tables[d.index[last.Parent.Table]]
	}
	for _, target := range d.targets {
		cfg.Targets = append(cfg.Targets, config.Server{Name: target.Name})
	}
	for _, name := range t.Targets {
		if !d.known[name] {
			return fmt.Errorf("%s is not among the defined databases", name)
		}
	}
	return locate.CheckRules(cfg, t.Name)
}

// dropUnusedTargets also drops each table's `targets` where it lists them all.
func (d *draft) dropUnusedTargets() {
	used := map[string]bool{}
	for _, t := range d.tables {
		for _, name := range t.Targets {
			used[name] = true
		}
	}
	d.targets = slices.DeleteFunc(d.targets, func(s server) bool { return !used[s.Name] })
	for i, t := range d.tables {
		if slices.EqualFunc(t.Targets, d.targets, func(name string, s server) bool { return name == s.Name }) {
			d.tables[i].Targets = nil
		}
	}
}

func (d *draft) result() (Result, error) {
	d.dropUnusedTargets()
	if len(d.targets) == 0 {
		return Result{}, fault.Config(strings.Join(append([]string{"the files place no table in a way that binsync can follow"}, d.notes...), "; "),
			"check that these are the files that the middleware runs on, or start from `binsync init`")
	}
	r := Result{Variables: []string{sourceVariable}, Notes: []string{}}
	seen := map[string]bool{}
	for _, target := range d.targets {
		if !seen[target.variable] {
			seen[target.variable], r.Variables = true, append(r.Variables, target.variable)
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# Set these variables, then run `binsync check`: %s\n", strings.Join(r.Variables, ", "))
	fmt.Fprintf(&text, "# %s is the database to move, as mysql://USER:PASSWORD@HOST:PORT/DATABASE.\n", sourceVariable)
	for _, note := range d.notes {
		if !seen[note] {
			seen[note], r.Notes = true, append(r.Notes, note)
			fmt.Fprintf(&text, "# Note: %s.\n", note)
		}
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(struct {
		Name             string
		Sources, Targets []server
		Tables           []config.Table
	}{d.name, []server{{Name: "source", URL: "${" + sourceVariable + "}"}}, d.targets, d.tables})
	r.Config = text.String()
	return r, err
}
