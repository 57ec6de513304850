package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
)

// Request says what to compare. The zero value is a full verify.
type Request struct {
	// Tables narrows the comparison to these IDs.
	Tables []string `json:"tables,omitempty"`
	// Count compares only which rows each node holds.
	Count bool `json:"count,omitempty"`
	// Columns compares these columns of each row, named as on either side.
	Columns []string `json:"columns,omitempty"`
	Repair  bool     `json:"repair,omitempty"`
	// Restart ignores an interrupted verify.
	Restart bool `json:"restart,omitempty"`
}

func (r Request) full() bool { return !r.Count && len(r.Columns) == 0 }

func (r Request) level() string {
	switch {
	case r.Count:
		return "count"
	case r.full():
		return "full"
	}
	return "columns"
}

func (r Request) continues(earlier Request) bool {
	return !r.Restart && r.Count == earlier.Count && r.Repair == earlier.Repair &&
		slices.Equal(r.Tables, earlier.Tables) && slices.Equal(r.Columns, earlier.Columns)
}

// tables returns the synced tables that the request names, in the plan's order.
func (r Request) tables(plan *router.Plan) ([]*router.Table, error) {
	var problems []error
	named := map[*router.Table]bool{}
	for _, id := range r.Tables {
		t := plan.ByID(id)
		if named[t] = true; t == nil || len(t.Placements) == 0 {
			problems = append(problems, fault.Config(fmt.Sprintf("the job has no table %q", id), "use a name that `binsync status` lists"))
		}
	}
	tables := slices.DeleteFunc(slices.Clone(plan.Tables), func(t *router.Table) bool {
		return len(t.Placements) == 0 || len(named) > 0 && !named[t]
	})
	for _, name := range r.Columns {
		has := func(t *router.Table) bool {
			return slices.ContainsFunc(t.Placements, func(p *router.Placement) bool { return placedColumn(p, name) >= 0 })
		}
		if len(tables) > 0 && !slices.ContainsFunc(tables, has) {
			problems = append(problems, fault.Config(fmt.Sprintf("none of the tables has a synced column %q", name), "correct --columns"))
		}
	}
	return tables, errors.Join(problems...)
}

// placedColumn finds a column of p.Def by its own name or by the source's, or returns -1.
func placedColumn(p *router.Placement, name string) int {
	if at := p.Def.ColumnIndex(name); at >= 0 {
		return at
	}
	if at := p.Table.Def.ColumnIndex(name); at >= 0 {
		return p.Column(at)
	}
	return -1
}

// columns lists the columns of p.Def that are compared.
func (r Request) columns(p *router.Placement) []int {
	var columns []int
	for at := range p.Def.Columns {
		asked := slices.ContainsFunc(r.Columns, func(name string) bool { return placedColumn(p, name) == at })
		if r.full() || asked || slices.Contains(p.Def.Key, at) {
			columns = append(columns, at)
		}
	}
	return columns
}
