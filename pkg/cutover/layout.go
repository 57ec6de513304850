// Package cutover holds the parts of a switch from one side to the other: the fence, the counters,
// the reverse plan, the hooks and the report. Package job puts them in order and records each step.
package cutover

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

// Table is a table on one of the config's sources or targets.
type Table struct {
	Server string      `json:"server"`
	Name   schema.Name `json:"name"`
}

func (t Table) String() string { return t.Name.String() + " on " + t.Server }

// Layout is what a cutover acts on. It is saved before the fence, so that the fence can be lifted
// whatever becomes of the config.
type Layout struct {
	// Old and New list, by table ID, where its rows are on the sources and on the targets.
	Old map[string][]Table `json:"old"`
	New map[string][]Table `json:"new"`
	// External is set if the operator stops the writes, and no table is renamed.
	External bool `json:"external,omitempty"`
	// OneWay is set if there is no reverse stream.
	OneWay bool `json:"one_way,omitempty"`
}

// Fenced returns the name that a table has while its side is fenced.
func (l *Layout) Fenced(name schema.Name) schema.Name {
	if l.External {
		return name
	}
	return fenced(name)
}

// Remains lists the old tables by the names that they keep after the switch.
func (l *Layout) Remains() []Table {
	tables := flatten(l.Old)
	for i := range tables {
		tables[i].Name = l.Fenced(tables[i].Name)
	}
	return tables
}

func flatten(byID map[string][]Table) []Table {
	var all []Table
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		all = append(all, byID[id]...)
	}
	return all
}

const (
	fencePrefix = "_binsync_fenced_"
	// longestKept leaves room for the _ibfk_N that the server adds to name a table's constraints.
	longestKept = 64 - len(fencePrefix) - len("_ibfk_NNN")
)

func fenced(name schema.Name) schema.Name {
	table := name.Table
	if letters := []rune(table); len(letters) > longestKept {
		sum := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(table)))
		table = string(letters[:longestKept-len(sum)]) + sum
	}
	return schema.Name{DB: name.DB, Table: fencePrefix + table}
}

func fenceSQL(names []schema.Name) string {
	return renameSQL(names, func(n schema.Name) string { return n.SQL() + " TO " + fenced(n).SQL() })
}

func liftSQL(names []schema.Name) string {
	return renameSQL(names, func(n schema.Name) string { return fenced(n).SQL() + " TO " + n.SQL() })
}

func renameSQL(names []schema.Name, clause func(schema.Name) string) string {
	clauses := make([]string, len(names))
	for i, name := range names {
		clauses[i] = clause(name)
	}
	return "RENAME TABLE " + strings.Join(clauses, ", ")
}
