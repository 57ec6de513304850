package router

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sharding"
	"github.com/binsync/binsync/pkg/valuetext"
)

// mendRowOr offers both ways past a row that a table's rule cannot take.
func mendRowOr(ruleChange, table string) string {
	return "change the row on the source and run `binsync resume`; or " + ruleChange +
		", stop the daemon and run `binsync recopy " + table + "`"
}

// applyRule gives a placement its nodes and the means to choose among them.
func (b *builder) applyRule(p *Placement) error {
	if p.Spec.Parent != nil {
		return b.follow(p)
	}
	if err := b.makeNodes(p, b.allowedTargets(p, b.allTargets())); err != nil {
		return err
	}
	p.fingerprint = b.fingerprintOf(p, "")
	p.groups = singly(p.Nodes)
	if p.Spec.TableShard != nil {
		p.groups, _ = byTarget(p.Nodes)
	}
	var err error
	switch {
	case p.Spec.Shard != nil:
		p.rule, err = b.shard(p.Table, p.Spec.Shard, b.groupNames(p))
	case p.Spec.Lookup != nil:
		p.rule, err = b.lookup(p)
	case p.Spec.Global && p.Spec.TableShard != nil:
		err = errors.New("a global table cannot have table_shard")
	case !p.Spec.Global && len(p.groups) > 1:
		err = fault.Config("it has no rule to choose among its nodes", "add shard, parent, lookup or global: true")
	}
	return errors.Join(err, b.splitTables(p))
}

// splitTables applies table_shard to each group.
func (b *builder) splitTables(p *Placement) error {
	if p.Spec.TableShard == nil {
		return nil
	}
	for _, group := range p.groups {
		c, err := b.shard(p.Table, p.Spec.TableShard, tableNames(group))
		if err != nil {
			return err
		}
		if p.tableRule == nil {
			p.tableRule = c
		} else {
			p.tableRule.functions = append(p.tableRule.functions, c.functions...)
			p.tableRule.signature = digest([]string{p.tableRule.signature, c.signature})
		}
	}
	return nil
}

func (b *builder) shard(t *Table, spec *config.Shard, names [][]string) (*chooser, error) {
	column, err := findColumn(t, spec.Column)
	if err != nil {
		return nil, err
	}
	key := &t.Def.Columns[column]
	settings := *spec
	if settings.Properties == nil {
		settings.Column = "" // only an expression among the properties can depend on the name
	}
	signature := digest(append([]string{
		encode(settings), encode(names), key.DataType, key.Charset, fmt.Sprint(key.Unsigned, key.Scale, key.Virtual),
	}, key.Labels...))
	f, known := b.functions[signature]
	if !known {
		if f, err = sharding.New(spec, key, sharding.NewChoices(names)); err != nil {
			return nil, err
		}
		b.functions[signature] = f
	}
	return &chooser{
		column: column, key: key, functions: []sharding.Function{f}, signature: signature,
		remedy: mendRowOr("give the rule a default or make it cover the key", t.ID),
	}, nil
}

func (b *builder) lookup(p *Placement) (*chooser, error) {
	spec := p.Spec.Lookup
	link, err := b.link(p.Table, spec.Column, spec.Table, spec.References)
	if err != nil {
		return nil, err
	}
	column, err := findColumn(link.table, spec.TargetColumn)
	if err != nil {
		return nil, err
	}
	names := b.groupNames(p)
	choices := sharding.NewChoices(names)
	c := &chooser{
		path: []hop{link}, column: column, key: &link.table.Def.Columns[column],
		signature: digest([]string{encode(names), spec.Default}), hasDefault: spec.Default != "",
		remedy: "correct the entry in " + link.table.ID + ", then run `binsync resume`",
	}
	if c.hasDefault {
		if c.unmatched, err = choices.Find([]byte(spec.Default)); err != nil {
			return nil, fmt.Errorf("lookup.default: %w", err)
		}
	}
	text, err := valuetext.Reader(c.key)
	if err != nil {
		return nil, fmt.Errorf("lookup.target_column %s cannot name a target: %w", c.key.Name, err)
	}
	c.functions = []sharding.Function{{Place: c.entryReader(text, choices)}}
	return c, nil
}

// entryReader reads a lookup entry: a name, or in an integer column a position.
func (c *chooser) entryReader(text valuetext.Converter, choices sharding.Choices) sharding.Func {
	return func(v []byte) (int, error) {
		switch {
		case v == nil && c.hasDefault:
			return c.unmatched, nil
		case v == nil:
			return 0, errors.New("the entry names no target")
		case c.key.Kind == schema.Int:
			i, err := strconv.Atoi(string(v))
			if err != nil || i < 0 || i >= choices.Len() {
				return 0, fmt.Errorf("positions run from 0 to %d", choices.Len()-1)
			}
			return i, nil
		}
		name, err := text(v)
		if err != nil {
			return 0, err
		}
		return choices.Find(name)
	}
}

// link resolves the equality of a column with one of another table.
func (b *builder) link(t *Table, column, other, references string) (hop, error) {
	link := hop{table: b.named(other, t)}
	if link.table == nil {
		return hop{}, fault.Config("it refers to table "+other+", which is not among the job's tables", "correct the name, or list that table under tables")
	}
	var fromErr, toErr error
	link.from, fromErr = findColumn(t, column)
	link.column, toErr = findColumn(link.table, references)
	if err := errors.Join(fromErr, toErr); err != nil {
		return hop{}, err
	}
	if err := joinable(&t.Def.Columns[link.from], &link.table.Def.Columns[link.column]); err != nil {
		return hop{}, fault.Config(fmt.Sprintf("it cannot be joined to %s: %v", other, err), "join on stored columns of one kind and collation")
	}
	return link, nil
}

// named finds a table by its ID or by its full name on the source of another.
func (b *builder) named(name string, beside *Table) *Table {
	if t := cmp.Or(b.plan.ByID(name), b.formerly[strings.ToLower(name)]); t != nil {
		return t
	}
	db, table, _ := strings.Cut(name, ".")
	return b.plan.Find(Origin{beside.Origins[0].Source, schema.Name{DB: db, Table: table}})
}

func findColumn(t *Table, name string) (int, error) {
	i := t.Def.ColumnIndex(name)
	if i >= 0 {
		return i, nil
	}
	names := make([]string, len(t.Def.Columns))
	for i, c := range t.Def.Columns {
		names[i] = c.Name
	}
	return 0, fault.Config(fmt.Sprintf("there is no column %q in %s", name, t.ID), "use one of "+strings.Join(names, ", "))
}
