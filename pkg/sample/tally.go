package sample

import (
	"errors"
	"slices"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

const mostNamedKeys = 10

// tally is where some rows of a table would go.
type tally struct {
	rows, orphans, refused int
	byNode                 map[*router.Node]int
	uncovered              []string
	// halt is what the first refused row would halt the job with.
	halt error
}

func count(t *router.Table, rows []schema.Row) tally {
	sum := tally{rows: len(rows), byNode: map[*router.Node]int{}}
	var values []schema.Value
	var shaped schema.Row
	for _, row := range rows {
		values = row.Split(values)
		for _, p := range t.Placements {
			nodes, err := p.Route(values)
			if len(nodes) > 0 && p.Reshapes() {
				shaped, err = p.Shape(shaped[:0], values)
			}
			if err != nil {
				sum.refuse(err)
				break
			}
			for _, n := range nodes {
				sum.byNode[n]++
			}
			if len(nodes) > 0 && p.Orphan(values) {
				sum.orphans++
			}
		}
	}
	return sum
}

func (t *tally) refuse(err error) {
	one := tally{refused: 1, halt: err}
	if unplaced, ok := errors.AsType[*router.UnplacedError](err); ok {
		one.uncovered = []string{unplaced.Key}
	}
	t.add(one)
}

// add takes in everything but the counts by node, which need their weights.
func (t *tally) add(other tally) {
	t.rows += other.rows
	t.orphans += other.orphans
	t.refused += other.refused
	if t.halt == nil {
		t.halt = other.halt
	}
	for _, key := range other.uncovered {
		if len(t.uncovered) < mostNamedKeys && !slices.Contains(t.uncovered, key) {
			t.uncovered = append(t.uncovered, key)
		}
	}
}
