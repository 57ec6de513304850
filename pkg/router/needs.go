package router

import (
	"slices"

	"github.com/binsync/binsync/pkg/formula"
)

// Needs returns the columns whose values decide where rows go, here or in a table that looks this
// one up, and those that a filter or an expression reads.
func (t *Table) Needs() []int {
	var columns []int
	for _, p := range t.Placements {
		columns = slices.Concat(columns, p.KeyColumns(), formula.Reads(p.Spec.Filter, t.Def))
		for _, column := range p.Spec.Columns {
			columns = append(columns, formula.Reads(column.Expression, t.Def)...)
		}
	}
	for _, dependent := range t.Dependents {
		columns = append(columns, dependent.Watch...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
