// Package catalog finds the source tables that a config names, and those that their rules and
// foreign keys depend on.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// discovery gathers tables into inputs.
type discovery struct {
	cfg     *config.Config
	matcher *router.Matcher
	matched []bool // by pattern
	inputs  []router.Input
	byID    map[string]int
	saved   map[string]bool
	// only, if set, narrows the search to the tables with these origins.
	only []router.Origin
	// problems holds what is wrong with the config or the tables, as opposed to a failed query.
	problems []error
}

// Discover returns every table that the config syncs, and those that are only watched: lookup
// tables and ancestors by cascading foreign keys. Saved inputs take the place of the live tables
// with their IDs. It reports all problems at once, beside the inputs that it found.
func Discover(ctx context.Context, cfg *config.Config, sources []*sql.DB, saved ...router.Input) ([]router.Input, error) {
	d := newDiscovery(cfg, saved)
	if err := d.readAll(ctx, sources); err != nil {
		return nil, err
	}
	for i, pattern := range d.matcher.Patterns {
		if !d.matched[i] && !pattern.Entry.Exclude {
			d.problems = append(d.problems, fault.Config(
				fmt.Sprintf("tables: %q matches no table on the source", pattern.Text),
				"correct the name, or grant the source's user SELECT on the table; a view cannot be synced"))
		}
	}
	return d.inputs, errors.Join(d.problems...)
}

// Read returns the tables that have one of the given origins, and the tables that they depend on, as
// the sources have them now. It leaves out the known ones and those that no longer exist.
func Read(ctx context.Context, cfg *config.Config, sources []*sql.DB, origins []router.Origin, known []router.Input) ([]router.Input, error) {
	d := newDiscovery(cfg, known)
	d.only = origins
	if err := d.readAll(ctx, sources); err != nil {
		return nil, err
	}
	return d.inputs[len(known):], errors.Join(d.problems...)
}

func newDiscovery(cfg *config.Config, saved []router.Input) *discovery {
	d := &discovery{cfg: cfg, matcher: router.NewMatcher(cfg), byID: map[string]int{}, saved: map[string]bool{}}
	d.matched = make([]bool, len(d.matcher.Patterns))
	for _, input := range saved {
		d.byID[input.ID], d.saved[input.ID] = len(d.inputs), true
		d.inputs = append(d.inputs, input)
		for _, origin := range input.Origins {
			d.match(origin, input.FoldCase)
		}
		if d.matcher.EntryOf(input) != nil && !input.Duplicate {
			d.problems = append(d.problems, input.Def.Unsupported()) // it may only have been watched so far
		}
		if input.Formerly != nil {
			d.match(*input.Formerly, input.FoldCase)
		}
	}
	return d
}

func (d *discovery) readAll(ctx context.Context, sources []*sql.DB) error {
	for i, db := range sources {
		if err := d.read(ctx, &source{index: i, db: db}); err != nil {
			endpoint := d.cfg.Sources[i].Endpoint
			return fmt.Errorf("reading the tables of source %s: %w", endpoint, endpoint.Explain(err))
		}
	}
	return nil
}

func (d *discovery) match(origin router.Origin, foldCase bool) {
	for _, i := range d.matcher.Matches(origin, foldCase) {
		d.matched[i] = true
	}
}

// read adds one source's tables, then level by level the tables that they depend on.
func (d *discovery) read(ctx context.Context, s *source) error {
	names, err := s.list(ctx, d.cfg.Sources[s.index].Endpoint.Database, d.matcher.Patterns)
	if err != nil {
		return err
	}
	var wanted []schema.Name
	if d.only != nil {
		names, wanted = d.narrow(s, names)
	}
	for _, name := range names {
		d.match(s.origin(name), s.foldCase)
		entry := d.matcher.Entry(s.origin(name), s.foldCase)
		if entry != nil && !d.duplicate(s, name) {
			wanted = append(wanted, name)
		}
	}
	for len(wanted) > 0 {
		defs, err := s.load(ctx, wanted)
		if err != nil {
			return err
		}
		wanted = nil
		for _, def := range defs {
			d.add(s, def)
			wanted = append(wanted, d.dependencies(s, def)...)
		}
	}
	return nil
}

// narrow returns the names that belong to the same tables as the origins in only, and this source's
// share of those origins.
func (d *discovery) narrow(s *source, names []schema.Name) (kin, own []schema.Name) {
	ids := map[string]bool{}
	for _, origin := range d.only {
		ids[d.matcher.ID(origin, s.foldCase)] = true
		if origin.Source == s.index {
			own = append(own, origin.Name)
		}
	}
	return slices.DeleteFunc(names, func(name schema.Name) bool { return !ids[d.matcher.ID(s.origin(name), s.foldCase)] }), own
}

// duplicate reports whether a table is global and was already taken from an earlier source.
func (d *discovery) duplicate(s *source, name schema.Name) bool {
	entry := d.matcher.Entry(s.origin(name), s.foldCase)
	if entry == nil || !slices.ContainsFunc(entry.Placements(), func(p config.Placement) bool { return p.Global }) {
		return false
	}
	i, seen := d.byID[d.matcher.ID(s.origin(name), s.foldCase)]
	return seen && d.inputs[i].Origins[0].Source != s.index
}

func (d *discovery) add(s *source, def *schema.Table) {
	origin := s.origin(def.Name)
	input := router.Input{ID: d.matcher.ID(origin, s.foldCase), Def: def, Origins: []router.Origin{origin}, FoldCase: s.foldCase}
	if d.duplicate(s, def.Name) {
		input.ID, input.Duplicate = input.ID+"@"+d.cfg.Sources[s.index].Name, true
	}
	if d.saved[input.ID] {
		return
	}
	i, seen := d.byID[input.ID]
	if !seen {
		d.byID[input.ID] = len(d.inputs)
		d.inputs = append(d.inputs, input)
		if d.matcher.Entry(origin, s.foldCase) != nil && !input.Duplicate {
			d.problems = append(d.problems, def.Unsupported())
		}
		return
	}
	first := &d.inputs[i]
	if d.matcher.Entry(origin, s.foldCase) != d.matcher.EntryOf(*first) {
		d.problems = append(d.problems, fault.Config(
			fmt.Sprintf("%s on source %s and %s on source %s would be one table, %s, but different entries under tables match them",
				first.Def.Name, d.cfg.Sources[first.Origins[0].Source].Name, def.Name, d.cfg.Sources[s.index].Name, input.ID),
			"let one entry match both, exclude one of them, or give the entry with merge another name"))
		return
	}
	if !first.Def.SameShape(def) {
		d.problems = append(d.problems, fault.Halt(
			fmt.Sprintf("table %s: %s on source %s differs from %s on source %s in its columns or key", input.ID,
				def.Name, d.cfg.Sources[s.index].Name, first.Def.Name, d.cfg.Sources[first.Origins[0].Source].Name),
			"alter them to one definition"))
		return
	}
	total := *first.Def
	total.EstimatedRows += def.EstimatedRows
	total.EstimatedBytes += def.EstimatedBytes
	first.Def, first.Origins = &total, append(first.Origins, origin)
}

// dependencies returns the tables whose changes can move or change the rows of def.
func (d *discovery) dependencies(s *source, def *schema.Table) []schema.Name {
	var names []schema.Name
	for _, fk := range def.ForeignKeys {
		if fk.Cascades() {
			names = append(names, fk.Parent)
		}
	}
	if entry := d.matcher.Entry(s.origin(def.Name), s.foldCase); entry != nil {
		for _, p := range entry.Placements() {
			if p.Lookup != nil {
				names = append(names, s.named(p.Lookup.Table))
			}
		}
	}
	return names
}
