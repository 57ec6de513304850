package cutover

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

const orOneWay = "pass --no-rollback to cut over without a way back"

// Reverse is a job turned around: the targets are its sources, and the old tables its targets.
type Reverse struct {
	// Config has a target for each database that holds old tables.
	Config  *config.Config
	layout  *Layout
	targets map[Table]string // the name of the target of each old table
}

// NewReverse turns a job around.
func NewReverse(cfg *config.Config, layout *Layout) *Reverse {
	turned := *cfg
	turned.Sources, turned.Targets, turned.Tables = cfg.Targets, nil, nil
	r := &Reverse{Config: &turned, layout: layout, targets: map[Table]string{}}
	for _, source := range cfg.Sources {
		for _, t := range flatten(layout.Old) {
			if t.Server != source.Name {
				continue
			}
			target := source
			if t.Name.DB != source.Endpoint.Database {
				target.Name += "." + t.Name.DB
				target.Endpoint.Name, target.Endpoint.Database = target.Name, t.Name.DB
			}
			r.targets[t] = target.Name
			if !slices.ContainsFunc(turned.Targets, func(s config.Server) bool { return s.Name == target.Name }) {
				turned.Targets = append(turned.Targets, target)
			}
		}
	}
	return r
}

// inputs describes the targets' tables, given their definitions. Rows come back from a table's first
// placement, and from one copy of a global table. The other copies are watched for their cascades.
func (r *Reverse) inputs(forward *router.Plan, definition func(*router.Node) *schema.Table, foldCase bool) ([]router.Input, error) {
	var inputs []router.Input
	var problems []error
	for _, t := range forward.Tables {
		for i, p := range t.Placements {
			main := router.Input{ID: t.ID, Def: definition(p.Nodes[0]), FoldCase: foldCase}
			for k, node := range p.Nodes {
				origin, def := router.Origin{Source: node.Target, Name: node.Name}, definition(node)
				switch {
				case i > 0 || p.Spec.Global && k > 0:
					id := node.Name.Table + "@" + r.Config.Sources[node.Target].Name
					inputs = append(inputs, router.Input{ID: id, Def: def, Origins: []router.Origin{origin}, FoldCase: foldCase, Duplicate: true})
				case !def.SameShape(main.Def):
					problems = append(problems, fault.Halt(
						fmt.Sprintf("table %s: %s and %s have different definitions", t.ID, p.Nodes[0].Name, node.Name), "alter them to one, or "+orOneWay))
				default:
					main.Origins = append(main.Origins, origin)
				}
			}
			if i == 0 {
				inputs = append(inputs, main)
			}
		}
	}
	return inputs, errors.Join(problems...)
}

// Plan returns the plan that writes the inputs to the old tables, under their fenced names.
func (r *Reverse) Plan(forward *router.Plan, inputs []router.Input) (*router.Plan, error) {
	var problems []error
	plan, err := router.BuildWith(r.Config, inputs, func(input router.Input) *config.Table {
		t := forward.ByID(input.ID)
		if t == nil || input.Duplicate {
			return nil
		}
		rule, err := r.rule(t)
		problems = append(problems, err, lossless(t))
		if err != nil {
			return nil
		}
		rule.Columns = columnsBack(t, input.Def)
		return &config.Table{Name: t.ID, Placement: rule}
	})
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	for _, t := range plan.Tables {
		for _, p := range t.Placements {
			problems = append(problems, r.aimAtOldTables(p))
		}
	}
	return plan, errors.Join(problems...)
}

// rule says which old table a row goes back to.
func (r *Reverse) rule(t *router.Table) (config.Placement, error) {
	old := r.layout.Old[t.ID]
	var targets []string
	for _, target := range r.Config.Targets {
		if slices.ContainsFunc(old, func(t Table) bool { return r.targets[t] == target.Name }) {
			targets = append(targets, target.Name)
		}
	}
	if len(t.Origins) == 1 {
		return config.Placement{Rename: old[0].Name.Table, Targets: targets, Global: len(old) > 1}, nil
	}
	for _, entry := range r.Config.Cutover.OldRules {
		if router.Glob(entry.Name, t.ID, t.FoldCase) {
			rule := entry.Placement
			if len(rule.Targets) == 0 && rule.Parent == nil {
				rule.Targets = targets
			}
			if len(rule.Nodes) == 0 {
				rule.Rename = old[0].Name.Table
			}
			return rule, nil
		}
	}
	return config.Placement{}, fault.Halt(
		fmt.Sprintf("table %s comes from %d old tables, and no rule says which of them a row goes back to", t.ID, len(old)),
		"give the rule that placed its rows there under cutover.old_rules, or "+orOneWay)
}

// lossless refuses a table whose rows on the targets are not all that the old table needs.
func lossless(t *router.Table) error {
	var losses []string
	spec := t.Placements[0].Spec
	if spec.Filter != "" {
		losses = append(losses, "is filtered")
	}
	for _, c := range spec.Columns {
		switch {
		case c.Drop:
			losses = append(losses, "drops column "+c.Name)
		case c.Expression != "" && t.Def.ColumnIndex(c.Name) >= 0:
			losses = append(losses, "overwrites column "+c.Name)
		}
	}
	if len(losses) == 0 {
		return nil
	}
	return fault.Halt(fmt.Sprintf("table %s %s, so its old rows cannot be made from the new ones", t.ID, strings.Join(losses, " and ")), orOneWay)
}

// columnsBack undoes the renames of columns, and leaves out those that the old table never had.
func columnsBack(t *router.Table, actual *schema.Table) []config.Column {
	p := t.Placements[0]
	oldNames := make([]string, len(actual.Columns))
	for i, c := range t.Def.Columns {
		if at := p.Column(i); at >= 0 {
			if k := actual.ColumnIndex(p.Def.Columns[at].Name); k >= 0 {
				oldNames[k] = c.Name
			}
		}
	}
	var edits []config.Column
	for k, c := range actual.Columns {
		switch {
		case oldNames[k] == "":
			edits = append(edits, config.Column{Name: c.Name, Drop: true})
		case !strings.EqualFold(oldNames[k], c.Name):
			edits = append(edits, config.Column{Name: c.Name, Rename: oldNames[k]})
		}
	}
	return edits
}

// aimAtOldTables requires that a placement's nodes are exactly the old tables, and renames them.
func (r *Reverse) aimAtOldTables(p *router.Placement) error {
	old := r.layout.Old[p.Table.ID]
	for _, node := range p.Nodes {
		if _, found := r.oldTable(node, unfenced); !found || len(old) != len(p.Nodes) {
			return fault.Halt(fmt.Sprintf("cutover.old_rules places table %s in %d tables, such as %s, but it comes from %v", p.Table.ID, len(p.Nodes), node.Name, old),
				"correct the rule's targets or nodes")
		}
		node.Name = r.layout.Fenced(node.Name)
	}
	return nil
}

// oldTable finds the old table that has the node's name.
func (r *Reverse) oldTable(node *router.Node, named func(schema.Name) schema.Name) (Table, bool) {
	for _, t := range r.layout.Old[node.Placement.Table.ID] {
		if named(t.Name) == node.Name && r.targets[t] == r.Config.Targets[node.Target].Name {
			return t, true
		}
	}
	return Table{}, false
}
