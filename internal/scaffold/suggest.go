package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/status"
)

const (
	// A table above either size is too large to copy to every shard or to leave on one.
	largeRows  = 100_000
	largeBytes = 64 << 20
	// keysPerShard is the fewest shard keys that still spread evenly.
	keysPerShard = 50
)

// suggestion is a table's rule as a line of YAML, and why.
type suggestion struct{ rule, reason string }

type advisor struct {
	targets []string
	tables  []*schema.Table // the usable ones, largest first
	links   map[*schema.Table][]link
	chosen  map[*schema.Table]suggestion
}

// suggest shards each large table together with its family, makes global what those refer to,
// and leaves the rest on the first target.
func suggest(tables []*schema.Table, targets []string) map[*schema.Table]suggestion {
	a := &advisor{targets: targets, chosen: map[*schema.Table]suggestion{}}
	for _, t := range tables {
		if err := t.Unsupported(); err != nil {
			problem := status.ProblemOf(err)
			a.chosen[t] = suggestion{"exclude: true", fmt.Sprintf("NOT SYNCED: %s. Fix: %s", problem.Cause, problem.Remedy)}
		} else {
			a.tables = append(a.tables, t)
		}
	}
	if len(targets) == 1 {
		return a.chosen
	}
	slices.SortStableFunc(a.tables, func(x, y *schema.Table) int { return cmp.Compare(y.EstimatedRows, x.EstimatedRows) })
	a.links = findLinks(a.tables)
	for i, t := range a.tables {
		if a.open(t) && (i == 0 || t.EstimatedRows > largeRows || t.EstimatedBytes > largeBytes) {
			a.shardFamily(a.root(t))
		}
	}
	for _, t := range slices.DeleteFunc(slices.Clone(a.tables), a.open) {
		a.shareParents(t)
	}
	for _, t := range a.tables {
		if a.open(t) {
			a.chosen[t] = suggestion{"targets: [" + targets[0] + "]", "small, and no sharded table refers to it"}
		}
	}
	return a.chosen
}

func (a *advisor) open(t *schema.Table) bool {
	_, chosen := a.chosen[t]
	return !chosen
}

// root climbs from items to orders to customers: to the largest parent, while that groups several
// rows and still has enough keys to spread.
func (a *advisor) root(t *schema.Table) *schema.Table {
	var best *schema.Table
	for _, l := range a.links[t] {
		rows := l.parent.EstimatedRows
		if a.open(l.parent) && !l.column.Nullable && rows >= int64(keysPerShard*len(a.targets)) && rows*3 <= t.EstimatedRows*2 &&
			(best == nil || rows > best.EstimatedRows) {
			best = l.parent
		}
	}
	if best == nil {
		return t
	}
	return a.root(best)
}

// shardFamily goes level by level, so that each child joins by its shortest way to the root.
func (a *advisor) shardFamily(root *schema.Table) {
	key, function := keyColumn(root), "hash"
	if key.Kind == schema.Int {
		function = "mod"
	}
	a.chosen[root] = suggestion{
		fmt.Sprintf("shard: {column: %s, function: %s}", scalar(key.Name), function),
		"split by its key; use hash instead of mod if the ids have a pattern",
	}
	for family := []*schema.Table{root}; len(family) > 0; family = family[1:] {
		parent := family[0]
		for _, t := range a.tables {
			i := slices.IndexFunc(a.links[t], func(l link) bool { return l.parent == parent && !l.column.Nullable })
			if i < 0 || !a.open(t) {
				continue
			}
			l, reason := a.links[t][i], "lives with its parent row, by a foreign key"
			if l.guessed {
				reason = "lives with its parent row; guessed from the column's name"
			}
			a.chosen[t] = suggestion{fmt.Sprintf("parent: {table: %s, column: %s, references: %s}",
				scalar(parent.Name.Table), scalar(l.column.Name), scalar(keyColumn(parent).Name)), reason}
			family = append(family, t)
		}
	}
}

func (a *advisor) shareParents(t *schema.Table) {
	for _, l := range a.links[t] {
		if a.open(l.parent) {
			a.chosen[l.parent] = suggestion{"global: true", "small, and " + t.Name.Table + " refers to it"}
			a.shareParents(l.parent)
		}
	}
}
