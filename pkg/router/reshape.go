package router

import (
	"fmt"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// reshaping is what a placement does to rows on their way.
type reshaping struct {
	filter func([]schema.Value) (bool, error)
	// outputs has an entry for each column of the target, and kept one for each of the source.
	// Both are nil if rows pass unchanged.
	outputs []output
	kept    []int
}

// output is a source column, unless it is computed.
type output struct {
	source  int
	compute func([]schema.Value) (schema.Value, error)
}

// Filters reports whether the placement leaves some rows out.
func (p *Placement) Filters() bool { return p.filter != nil }

// Reshapes reports whether rows need Shape. Renaming columns leaves rows as they are.
func (p *Placement) Reshapes() bool { return p.outputs != nil }

// Column returns the index in p.Def of a source column, or -1 if it is dropped or computed.
func (p *Placement) Column(source int) int {
	if p.kept == nil {
		return source
	}
	return p.kept[source]
}

// Shape appends to dst the row as p.Def has it.
func (p *Placement) Shape(dst schema.Row, values []schema.Value) (schema.Row, error) {
	if p.outputs == nil {
		for _, v := range values[:len(p.Def.Columns)] {
			dst = dst.Append(v)
		}
		return dst, nil
	}
	for i, out := range p.outputs {
		if out.compute == nil {
			dst = dst.Append(values[out.source])
			continue
		}
		v, err := out.compute(values)
		if err != nil {
			return nil, p.unevaluated("column "+p.Def.Columns[i].Name, values, err)
		}
		dst = dst.Append(v)
	}
	return dst, nil
}

func (p *Placement) keeps(values []schema.Value) (bool, error) {
	if p.filter == nil {
		return true, nil
	}
	keep, err := p.filter(values)
	if err != nil {
		return false, p.unevaluated("the filter", values, err)
	}
	return keep, nil
}

func (p *Placement) unevaluated(what string, values []schema.Value, reason error) error {
	return fault.Halt(fmt.Sprintf("%s has no value for %s: %v", p.describeRow(values), what, reason), mendRowOr("make the expression cover this row", p.Table.ID))
}
