package refresh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

const (
	// batchKeys is the most values in one statement.
	batchKeys = 1000
	pageRows  = 10000
)

var errOverflow = errors.New("too many pending rows")

// Collect lists from the targets the rows that noted changes reach, at any depth, and makes them
// pending. The targets must hold everything that the stream has delivered.
func (r *Refresher) Collect(ctx context.Context) error {
	clear(r.guarded)
	if err := r.list(ctx, onTargets); err != nil {
		return err
	}
	// The stream moves on, so the same parent value can stand for other rows next time.
	r.pending.matches = slices.DeleteFunc(r.pending.matches, func(m *match) bool { return m.side == onTargets })
	if r.Idle() {
		r.pending = pending{}
	}
	return nil
}

func (r *Refresher) list(ctx context.Context, where side) error {
	for m := r.pending.unlisted(where); m != nil; m = r.pending.unlisted(where) {
		values := m.values[m.listed:min(m.listed+batchKeys, len(m.values))]
		visit := r.visitor(m)
		var err error
		if m.side == onTargets {
			err = r.listTargets(ctx, m.child, m.childColumns, values, visit)
		} else {
			err = r.listSources(ctx, m.child, m.childColumns, values, visit)
		}
		if errors.Is(err, errOverflow) {
			r.overflow()
			return nil
		}
		if err != nil {
			return err
		}
		m.listed += len(values)
	}
	return nil
}

// visitor returns a function that makes a listed row pending, and its children in turn.
func (r *Refresher) visitor(m *match) func([]schema.Value) error {
	following := r.graph.next(m.child, m.childColumns, m.deletes)
	var key schema.Key
	return func(values []schema.Value) error {
		if len(m.child.Placements) > 0 {
			key = key[:0].Pick(values, m.child.Def.Key)
			r.pending.addKey(m.child, key, m.deletes)
		}
		for _, s := range following {
			if s.routes() {
				r.follow(s, values, onTargets|onSources)
			} else {
				r.follow(s, values, m.side)
			}
		}
		if r.pending.bytes > r.Memory {
			return errOverflow
		}
		return nil
	}
}

func (r *Refresher) listSources(ctx context.Context, t *router.Table, columns []int, in []schema.Key, visit func([]schema.Value) error) error {
	for _, origin := range t.Origins {
		q := snapshot.Query{Table: origin.Name, Def: t.Def, Columns: columns, In: in, CheckShape: true}
		err := r.scan(ctx, r.Sources[origin.Source], q, func(_ schema.Row, values []schema.Value) error { return visit(values) })
		if err != nil {
			return &SourceError{t, err}
		}
	}
	return nil
}

// listTargets visits rows with their values in the order of the source's columns.
func (r *Refresher) listTargets(ctx context.Context, t *router.Table, columns []int, in []schema.Key, visit func([]schema.Value) error) error {
	asSource := make([]schema.Value, len(t.Def.Columns))
	return r.scanNodes(ctx, t, columns, in, func(node *router.Node, _ schema.Row, values []schema.Value) error {
		for c := range asSource {
			asSource[c] = nil
			if at := node.Placement.Column(c); at >= 0 {
				asSource[c] = values[at]
			}
		}
		return visit(asSource)
	})
}

// scanNodes visits, one at a time, the rows of t on any target whose source columns hold one of in.
func (r *Refresher) scanNodes(ctx context.Context, t *router.Table, columns []int, in []schema.Key,
	visit func(*router.Node, schema.Row, []schema.Value) error,
) error {
	var turn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	for _, p := range t.Placements {
		placed := make([]int, len(columns))
		for i, c := range columns {
			placed[i] = p.Column(c)
		}
		for _, node := range p.Nodes {
			q := snapshot.Query{Table: node.Name, Def: node.Def, Columns: placed, In: in}
			group.Go(func() error {
				return r.scan(ctx, r.Targets[node.Target], q, func(row schema.Row, values []schema.Value) error {
					turn.Lock()
					defer turn.Unlock()
					return visit(node, row, values)
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("reading %s on the targets: %w", t.ID, err)
	}
	return nil
}

var pages = sync.Pool{New: func() any { return new(snapshot.Rows) }}

// scan visits every row of a query, a page at a time.
func (r *Refresher) scan(ctx context.Context, reader Reader, q snapshot.Query, visit func(schema.Row, []schema.Value) error) error {
	page, _ := pages.Get().(*snapshot.Rows)
	defer pages.Put(page)
	q.Limit, q.MaxBytes = pageRows, r.Memory/r.Parallel
	var values []schema.Value
	for {
		if err := reader.Read(ctx, q, page); err != nil {
			return err
		}
		for _, row := range page.Rows {
			values = row.Split(values)
			if err := visit(row, values); err != nil {
				return err
			}
		}
		if !page.More {
			return nil
		}
		q.After = schema.Key(nil).Pick(values, q.Def.Key)
	}
}

// SourceError is a failed read of a table's origins.
type SourceError struct {
	Table *router.Table
	Err   error
}

func (e *SourceError) Error() string {
	return fmt.Sprintf("reading %s from the source: %v", e.Table.ID, e.Err)
}

func (e *SourceError) Unwrap() error { return e.Err }
