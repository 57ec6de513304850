package config

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
)

// IsPattern reports whether a table name is a glob.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// tableProblems collects the faults of one entry under its name.
type tableProblems struct {
	entry   string
	targets map[string]bool
	list    []error
}

func (p *tableProblems) add(cause, remedy string) {
	p.list = append(p.list, fault.Config(p.entry+": "+cause, remedy))
}

func (p *tableProblems) require(setting, value string) {
	if value == "" {
		p.add(setting+" is missing", "set "+setting)
	}
}

// validateTables checks what needs no table definition; the router checks the rest.
func (c *Config) validateTables() []error {
	if len(c.Tables) == 0 {
		return []error{fault.Config("tables: no table is listed", `list the tables to sync; name: "*" matches all`)}
	}
	p := tableProblems{targets: map[string]bool{}}
	for _, target := range c.Targets {
		p.targets[target.Name] = true
	}
	seen := map[string]bool{}
	for i := range c.Tables {
		t := &c.Tables[i]
		p.entry = "table " + t.Name
		if t.Name == "" {
			p.entry = fmt.Sprintf("tables[%d]", i)
		} else if seen[t.Name] {
			p.add("it is listed twice, and only the first entry would count", "remove one, or use `also` to place a table twice")
		}
		seen[t.Name] = true
		p.table(t)
	}
	return p.list
}

func (p *tableProblems) table(t *Table) {
	p.require("name", t.Name)
	for _, pattern := range append([]string{t.Name}, t.Merge...) {
		if _, err := path.Match(pattern, ""); err != nil {
			p.add(fmt.Sprintf("%q is not a valid pattern", pattern), "close every [ with ]")
		}
	}
	if t.Exclude {
		if !reflect.DeepEqual(*t, Table{Name: t.Name, Exclude: true}) {
			p.add("an excluded table takes no other setting", "remove exclude or the other settings")
		}
		return
	}
	if IsPattern(t.Name) && (t.Rename != "" || len(t.Nodes)+len(t.Merge)+len(t.Also) > 0) {
		p.add("rename, nodes, merge and also need one table, not a pattern", "give each such table its own entry")
	}
	for i, placement := range t.Placements() {
		if i > 0 && placement.Rename == "" && len(placement.Nodes) == 0 {
			p.add("a placement under `also` has no table name of its own", "give it rename or nodes")
		}
		p.placement(&placement)
	}
}

func (p *tableProblems) placement(pl *Placement) {
	rules := 0
	for _, set := range []bool{pl.Shard != nil, pl.Parent != nil, pl.Lookup != nil, pl.Global} {
		if set {
			rules++
		}
	}
	switch {
	case rules > 1:
		p.add("it has more than one of shard, parent, lookup and global", "keep one; `also` places a table twice")
	case rules == 0 && len(pl.Nodes) == 0 && (len(pl.Targets) > 1 || len(pl.Targets) == 0 && len(p.targets) > 1):
		p.add("it has no rule to choose among several targets", "add shard, parent, lookup or global: true, or name one target in targets")
	}
	for i, name := range pl.Targets {
		if !p.targets[name] {
			p.add(fmt.Sprintf("targets names %q, which is not a target", name), "use a name from the top-level targets")
		} else if slices.Contains(pl.Targets[:i], name) {
			p.add(fmt.Sprintf("targets names %q twice", name), "list it once")
		}
	}
	if pl.TableShard != nil && len(pl.Nodes) == 0 {
		p.add("table_shard has no tables to choose from", `list them, such as nodes: ["orders_{0..3}"]`)
	}
	if pl.Rename != "" && len(pl.Nodes) > 0 {
		p.add("both rename and nodes name the target tables", "keep one")
	}
	p.rules(pl)
	for _, column := range pl.Columns {
		p.column(column)
	}
}

func (p *tableProblems) rules(pl *Placement) {
	if s := pl.Shard; s != nil {
		p.require("shard.column", s.Column)
		p.require("shard.function", s.Function)
	}
	if s := pl.TableShard; s != nil {
		p.require("table_shard.column", s.Column)
		p.require("table_shard.function", s.Function)
	}
	if parent := pl.Parent; parent != nil {
		p.require("parent.table", parent.Table)
		p.require("parent.column", parent.Column)
		p.require("parent.references", parent.References)
	}
	if lookup := pl.Lookup; lookup != nil {
		p.require("lookup.table", lookup.Table)
		p.require("lookup.column", lookup.Column)
		p.require("lookup.references", lookup.References)
		p.require("lookup.target_column", lookup.TargetColumn)
	}
}

func (p *tableProblems) column(c Column) {
	p.require("the name of an entry in columns", c.Name)
	switch {
	case c.Drop && c != Column{Name: c.Name, Drop: true}:
		p.add("column "+c.Name+" is both dropped and changed", "keep either drop or the other settings")
	case c.Type != "" && (c.Expression == "" || c.Rename != ""):
		p.add("column "+c.Name+" has a type, which adds a new column", "give it an expression and no rename")
	case c == Column{Name: c.Name}:
		p.add("column "+c.Name+" has no change", "add rename, drop or expression")
	}
}
