package router

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/formula"
	"github.com/binsync/binsync/pkg/schema"
)

// slotColumn is where Mycat keeps the slot of a PartitionByCRC32PreSlot row.
const slotColumn = "_slot"

// reshape compiles a placement's filter and columns.
func (b *builder) reshape(p *Placement) error {
	var err error
	if p.Spec.Filter != "" {
		if p.filter, err = formula.Filter(p.Spec.Filter, p.Table.Def); err != nil {
			err = fmt.Errorf("filter: %w", err)
		}
	}
	// A definition without its CREATE statement serves only to place keys.
	if len(p.Spec.Columns) == 0 && (p.slotRule() == nil || p.Table.Def.Create == "") {
		return err
	}
	changes, problems := b.checkColumns(p)
	if problems == nil {
		problems = p.applyColumns(changes)
	}
	return errors.Join(err, problems)
}

// slotRule returns the placement's own rule, if its middleware stores a slot.
func (p *Placement) slotRule() *chooser {
	if p.Spec.Shard == nil || p.rule.functions[0].Slot == nil {
		return nil
	}
	return p.rule
}

// checkColumns returns the changes to existing columns by their index.
func (b *builder) checkColumns(p *Placement) (map[int]config.Column, error) {
	changes := map[int]config.Column{}
	var problems []error
	for _, c := range p.Spec.Columns {
		if c.Type != "" {
			continue
		}
		i, err := findColumn(p.Table, c.Name)
		if _, twice := changes[i]; err == nil && twice {
			err = fmt.Errorf("columns lists %s twice", c.Name)
		}
		if err != nil {
			problems = append(problems, err)
			continue
		}
		changes[i] = c
		if reason := b.mustStay(p, i, c); reason != "" {
			problems = append(problems, fault.Config("column "+c.Name+" must keep its value, since "+reason,
				"rename it at most; a new column, given by name, type and expression, can hold a changed value"))
		}
	}
	return changes, errors.Join(problems...)
}

// mustStay returns why a column cannot be dropped or overwritten as asked, if it cannot.
func (b *builder) mustStay(p *Placement, column int, change config.Column) string {
	t := p.Table
	inUniqueKey := func(index schema.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == column || part.Column < 0 })
	}
	switch {
	case !change.Drop && change.Expression == "":
		return ""
	case slices.Contains(t.Def.Key, column):
		return "it identifies a row"
	case t.joinsOn(column):
		return "rows are looked up by it"
	case b.cascading[namedColumn{t, strings.ToLower(t.Def.Columns[column].Name)}]:
		return "a cascading foreign key uses it"
	case change.Drop:
		return ""
	case slices.Contains(p.KeyColumns(), column):
		return "it decides where the row lives"
	case slices.ContainsFunc(t.Def.Indexes, inUniqueKey):
		return "rows that came to share a unique key would replace each other"
	case t.Def.Columns[column].Generated || t.Def.Feeds(column):
		return "it is generated, or a generated column or the partitioning depends on it"
	}
	return ""
}

func (t *Table) joinsOn(column int) bool {
	return slices.ContainsFunc(t.Joins, func(j schema.Join) bool { return j.From == 0 && j.FromColumn == column }) ||
		slices.ContainsFunc(t.Dependents, func(d Dependent) bool { return d.ParentColumn == column })
}

// namedColumn has its name in lower case.
type namedColumn struct {
	table *Table
	name  string
}

// cascadingColumns finds both ends of every foreign key that changes child rows.
func (p *Plan) cascadingColumns() map[namedColumn]bool {
	found := map[namedColumn]bool{}
	for _, t := range p.Tables {
		for _, fk := range t.Def.ForeignKeys {
			if fk.OnDelete == "" && fk.OnUpdate == "" {
				continue
			}
			parent := p.Find(Origin{t.Origins[0].Source, fk.Parent})
			for i, name := range fk.Columns {
				found[namedColumn{t, strings.ToLower(name)}] = true
				found[namedColumn{parent, strings.ToLower(fk.ParentColumns[i])}] = true
			}
		}
	}
	return found
}

func (p *Placement) applyColumns(changes map[int]config.Column) error {
	source := p.Table.Def
	var edits []schema.ColumnEdit
	var expressions []string // of each target column
	for i, column := range source.Columns {
		c := changes[i]
		edits = append(edits, schema.ColumnEdit{Name: column.Name, Rename: c.Rename, Drop: c.Drop})
		p.kept = append(p.kept, -1)
		if c.Drop {
			continue
		}
		if c.Expression == "" {
			p.kept[i] = len(p.outputs)
		}
		p.outputs, expressions = append(p.outputs, output{source: i}), append(expressions, c.Expression)
	}
	for _, c := range p.Spec.Columns {
		if c.Type != "" {
			edits = append(edits, schema.ColumnEdit{Name: c.Name, AddType: c.Type})
			p.outputs, expressions = append(p.outputs, output{}), append(expressions, c.Expression)
		}
	}
	if rule := p.slotRule(); rule != nil {
		if i := source.ColumnIndex(slotColumn); i >= 0 && p.kept[i] >= 0 {
			p.outputs[p.kept[i]].compute, p.kept[i] = rule.slot, -1
		} else {
			edits = append(edits, schema.ColumnEdit{Name: slotColumn, AddType: "int"})
			p.outputs = append(p.outputs, output{compute: rule.slot})
		}
	}
	def, err := source.Reshape(edits)
	if err != nil {
		return err
	}
	p.Def = def
	if len(p.outputs) == len(source.Columns) && !slices.Contains(p.kept, -1) {
		p.outputs, p.kept = nil, nil
	}
	return p.compile(expressions)
}

func (p *Placement) compile(expressions []string) error {
	var problems []error
	for i, expression := range expressions {
		if expression == "" {
			continue
		}
		var err error
		if p.outputs[i].compute, err = formula.Value(expression, p.Table.Def, &p.Def.Columns[i]); err != nil {
			problems = append(problems, fmt.Errorf("the expression of column %s: %w", p.Def.Columns[i].Name, err))
		}
	}
	return errors.Join(problems...)
}

// slot is NULL for a row that only the rule's default places.
func (c *chooser) slot(values []schema.Value) (schema.Value, error) {
	if values[c.at] == nil {
		return nil, nil
	}
	n, err := c.functions[0].Slot(values[c.at])
	return strconv.AppendInt(nil, int64(n), 10), err
}
