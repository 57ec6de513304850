// Package sample routes some of the source's rows, to show how a plan would spread them.
package sample

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/snapshot"
)

const parallelism = 4

// spread is one table's sample, scaled to the table.
type spread struct {
	tally
	table    *router.Table
	expected map[*router.Node]float64
	whole    bool // every row was read
	changed  bool // the live table no longer has the plan's definition
}

// Take samples every table whose place depends on its rows.
func Take(ctx context.Context, cfg *config.Config, plan *router.Plan) (*Report, error) {
	readers := make([]*snapshot.Reader, len(cfg.Sources))
	for i, source := range cfg.Sources {
		readers[i] = snapshot.NewReader(source.Endpoint)
		defer readers[i].Close()
	}
	spreads := make([]spread, len(plan.Tables))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, t := range plan.Tables {
		spreads[i] = spread{table: t, expected: map[*router.Node]float64{}, whole: true}
		group.Go(func() error { return spreads[i].fill(ctx, readers) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return newReport(cfg, spreads), nil
}

func (s *spread) fill(ctx context.Context, readers []*snapshot.Reader) error {
	t := s.table
	readsRows := func(p *router.Placement) bool { return len(p.KeyColumns()) > 0 || p.Filters() || p.Reshapes() }
	if len(t.Def.Key) == 0 || !slices.ContainsFunc(t.Placements, readsRows) {
		for _, p := range t.Placements {
			for _, n := range p.Nodes {
				s.expected[n] = float64(t.Def.EstimatedRows)
			}
		}
		return nil
	}
	for _, origin := range t.Origins {
		o := originReader{reader: readers[origin.Source], table: t, query: snapshot.Query{Table: origin.Name, Def: t.Def, Joins: t.JoinsAt(origin)}}
		strata, whole, err := o.read(ctx)
		if s.changed = errors.Is(err, snapshot.ErrSchemaChanged); s.changed {
			return nil
		} else if err != nil {
			return fmt.Errorf("sampling table %s: %w", t.ID, err)
		}
		s.whole = s.whole && whole
		for _, part := range strata {
			s.add(part.tally)
			for n, rows := range part.byNode {
				s.expected[n] += float64(rows) * part.weight
			}
		}
	}
	return nil
}
