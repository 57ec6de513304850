package router

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/sharding"
)

type progress int

const (
	waiting progress = iota
	building
	built
	broken
)

// builder holds what Build needs while it runs.
type builder struct {
	cfg     *config.Config
	plan    *Plan
	targets map[string]int
	// formerly holds renamed tables by their first ID, in lower case.
	formerly map[string]*Table
	progress map[*Placement]progress
	// functions is by signature, so that a thousand tables under one glob share one hash ring.
	functions map[string]sharding.Function
	cascading map[namedColumn]bool
	problems  []error
}

// errReported fails a placement whose cause is already among the problems.
var errReported = errors.New("reported")

// Build applies a config's rules to table definitions. It reports all problems at once.
func Build(cfg *config.Config, inputs []Input) (*Plan, error) {
	matcher := NewMatcher(cfg)
	return build(cfg, inputs, matcher, matcher.EntryOf)
}

// BuildWith is Build with each input's entry given by a function. A table without one is only watched.
func BuildWith(cfg *config.Config, inputs []Input, entryOf func(Input) *config.Table) (*Plan, error) {
	return build(cfg, inputs, NewMatcher(cfg), entryOf)
}

func build(cfg *config.Config, inputs []Input, matcher *Matcher, entryOf func(Input) *config.Table) (*Plan, error) {
	b := &builder{
		cfg: cfg, formerly: map[string]*Table{},
		plan:    &Plan{byOrigin: map[Origin]*Table{}, byID: map[string]*Table{}},
		targets: map[string]int{}, progress: map[*Placement]progress{}, functions: map[string]sharding.Function{},
	}
	for i, target := range cfg.Targets {
		b.targets[target.Name] = i
	}
	for _, input := range inputs {
		b.add(input, matcher, entryOf(input))
	}
	for _, t := range b.plan.Tables {
		for _, p := range t.Placements {
			b.place(p)
		}
	}
	for _, t := range b.plan.Tables {
		b.report(t, b.join(t))
	}
	b.cascading = b.plan.cascadingColumns()
	b.each(func(p *Placement) { b.report(p.Table, b.reshape(p)) })
	b.numberNodes()
	if len(b.problems) > 0 {
		return nil, errors.Join(b.problems...)
	}
	b.each(b.keepForeignKeys)
	for _, t := range b.plan.Tables {
		t.Rule = t.fingerprint()
	}
	return b.plan, nil
}

func (b *builder) add(input Input, matcher *Matcher, entry *config.Table) {
	t := &Table{Input: input}
	b.plan.Tables = append(b.plan.Tables, t)
	b.plan.byID[t.ID] = t
	if t.Formerly != nil {
		b.formerly[strings.ToLower(matcher.ID(*t.Formerly, t.FoldCase))] = t
	}
	if t.FoldCase {
		b.plan.byID[strings.ToLower(t.ID)] = t
	}
	for _, origin := range t.Origins {
		b.plan.byOrigin[origin] = t
		if t.FoldCase {
			b.plan.byOrigin[origin.Folded()] = t
		}
	}
	if entry != nil && !t.Duplicate {
		t.merge = entry.Merge
		for _, spec := range entry.Placements() {
			t.Placements = append(t.Placements, &Placement{Table: t, Def: t.Def, Spec: spec})
		}
	}
}

// each visits the placements that have their nodes.
func (b *builder) each(visit func(*Placement)) {
	for _, t := range b.plan.Tables {
		for _, p := range t.Placements {
			if b.progress[p] == built {
				visit(p)
			}
		}
	}
}

// place builds a placement once, after its parent.
func (b *builder) place(p *Placement) {
	if b.progress[p] != waiting {
		return
	}
	b.progress[p] = building
	if err := b.applyRule(p); err != nil {
		b.progress[p] = broken
		b.report(p.Table, err)
		return
	}
	b.progress[p] = built
}

// report records problems as mistakes in a table's entry.
func (b *builder) report(t *Table, problems error) {
	for _, err := range fault.List(problems) {
		if errors.Is(err, errReported) {
			continue
		}
		f, ok := fault.As(err)
		if !ok {
			f = fault.Config(err.Error(), "correct the table's entry; docs/routing.md describes each setting")
		}
		b.problems = append(b.problems, &fault.Error{Code: f.Code, Cause: "table " + t.ID + ": " + f.Cause, Remedy: f.Remedy})
	}
}

// numberNodes lists the plan's nodes and refuses two that could be one table. Case is ignored
// because a target may ignore it.
func (b *builder) numberNodes() {
	type place struct {
		target int
		table  string
	}
	taken := map[place]*Node{}
	b.each(func(p *Placement) {
		for _, n := range p.Nodes {
			at := place{n.Target, strings.ToLower(n.Name.Table)}
			if other := taken[at]; other != nil {
				b.report(p.Table, fault.Config(
					fmt.Sprintf("%s on %s would also hold the rows of %s", n.Name.Table, b.cfg.Targets[n.Target].Name, other.Placement.Table.ID),
					"give one of them another name with rename, or make them one table with merge"))
				return
			}
			taken[at] = n
			n.ID, n.Def = len(b.plan.Nodes), p.Def
			b.plan.Nodes = append(b.plan.Nodes, n)
		}
	})
}

// fingerprintOf digests a placement's settings, the nodes they came to, and its parent's digest.
func (b *builder) fingerprintOf(p *Placement, parent string) string {
	nodes := make([]string, len(p.Nodes))
	for i, n := range p.Nodes {
		nodes[i] = b.cfg.Targets[n.Target].Name + "." + n.Name.Table
	}
	if p.Spec.Global {
		slices.Sort(nodes)
	}
	spec := p.Spec
	spec.Targets, spec.Nodes = nil, nil
	return digest(slices.Concat(nodes, []string{encode(spec), parent}))
}

func (t *Table) fingerprint() string {
	if len(t.Placements) == 0 {
		return ""
	}
	parts := slices.Clone(t.merge)
	for _, p := range t.Placements {
		parts = append(parts, p.fingerprint)
	}
	return digest(parts)
}

func digest(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func encode[T config.Placement | config.Shard | [][]string](settings T) string {
	text, _ := json.Marshal(settings) // these types hold only strings and booleans
	return string(text)
}
