package schema

import (
	"cmp"
	"slices"
	"strings"
)

// partitioning is a PARTITION BY clause, cut before its list of partitions.
type partitioning struct {
	method string
	list   []string
}

func parsePartitioning(sql string) partitioning {
	for c := read(sql); !c.Done(); c.Skip() {
		if ahead := *c; ahead.Accept("(", "PARTITION") {
			return partitioning{method: c.Since(0), list: c.List()}
		}
	}
	return partitioning{method: sql}
}

// byValue reports whether every server puts a row into the same partition.
func (p partitioning) byValue() bool {
	return hasWord(p.method, "RANGE", "LIST") && !hasWord(p.method, "SUBPARTITION")
}

// samePartitions overlooks how different servers print the same clause.
func samePartitions(a, b string) bool { return respell(a) == respell(b) }

// respell leaves string literals alone.
func respell(sql string) string {
	var plain strings.Builder
	for c := read(sql); !c.Done(); {
		switch {
		case c.Accept("ENGINE", "="):
			c.Next()
		case c.Accept("(", "MAXVALUE", ")"):
			plain.WriteString("maxvalue ")
		case c.Peek().IsName():
			plain.WriteString(strings.ToLower(c.Name()) + " ")
		default:
			plain.WriteString(c.Next().Text)
		}
	}
	return plain.String()
}

type partitionChange struct {
	whole        string // can follow other clauses, and rebuilds the table
	some         string // must stand alone
	keepsEmptied bool
}

func (d *differ) partitions() partitionChange {
	before, after := parsePartitioning(d.before.partitions), parsePartitioning(d.after.partitions)
	unchanged, empties := samePartitions(d.before.partitions, d.after.partitions), len(d.Emptied) > 0
	switch {
	case empties && !before.byValue():
		return partitionChange{keepsEmptied: true}
	case !samePartitions(d.live.partitions, d.before.partitions):
		return partitionChange{keepsEmptied: empties && !samePartitions(d.live.partitions, d.after.partitions)}
	case unchanged && empties:
		return partitionChange{some: "TRUNCATE PARTITION " + quoteAll(d.Emptied)}
	case unchanged:
		return partitionChange{}
	case !before.byValue() || !samePartitions(before.method, after.method):
		return partitionChange{whole: cmp.Or(d.after.partitions, "REMOVE PARTITIONING")}
	}
	gone := slices.DeleteFunc(slices.Clone(before.list), listedIn(after.list))
	added := slices.DeleteFunc(slices.Clone(after.list), listedIn(before.list))
	switch {
	case empties:
		return partitionChange{some: "DROP PARTITION " + partitionNames(gone)}
	case len(gone) == 0 && len(added) > 0 && slices.Equal(after.list[len(before.list):], added):
		return partitionChange{some: "ADD PARTITION (" + strings.Join(added, ", ") + ")"}
	case len(gone) == 0 && len(added) > 0 && hasWord(before.method, "RANGE"):
		// A range was split, and its upper part kept its name and bound.
		next := slices.Index(after.list, added[len(added)-1]) + 1
		if first := slices.Index(after.list, added[0]); next < len(after.list) && next-first == len(added) {
			return partitionChange{some: reorganize(after.list[next:next+1], after.list[first:next+1])}
		}
	}
	return partitionChange{whole: d.after.partitions}
}

func reorganize(gone, added []string) string {
	return "REORGANIZE PARTITION " + partitionNames(gone) + " INTO (" + strings.Join(added, ", ") + ")"
}

func listedIn(list []string) func(string) bool {
	keys := make(map[string]bool, len(list))
	for _, partition := range list {
		keys[respell(partition)] = true
	}
	return func(partition string) bool { return keys[respell(partition)] }
}

func partitionNames(list []string) string {
	names := make([]string, len(list))
	for i, partition := range list {
		c := read(partition)
		c.Accept("PARTITION")
		names[i] = c.Name()
	}
	return quoteAll(names)
}
