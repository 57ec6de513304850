package refresh

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

// Drain refreshes everything that is pending. After an error, what was not done is still pending.
func (r *Refresher) Drain(ctx context.Context) error {
	if err := r.list(ctx, onTargets|onSources); err != nil {
		// Listing again from the start keeps every match that a checkpoint needs.
		for _, m := range r.pending.matches {
			m.listed = 0
		}
		return err
	}
	r.pending.matches = nil
	for ; len(r.pending.keys) > 0; r.pending.keys = r.pending.keys[1:] {
		k := r.pending.keys[0]
		gone := k.gone
		if r.pending.doubtful {
			gone = nil
		}
		if err := r.rewrite(ctx, request{table: k.table, gone: gone}, k.list); err != nil {
			return err
		}
		delete(r.pending.byTable, k.table)
	}
	r.pending = pending{}
	return nil
}

// Keys refreshes the given rows now, writing only what differs.
func (r *Refresher) Keys(ctx context.Context, t *router.Table, keys []schema.Key) error {
	return r.rewrite(ctx, request{table: t}, keys)
}

// Repair refreshes the given rows now, and writes each even if it reads the same on the target.
func (r *Refresher) Repair(ctx context.Context, t *router.Table, keys []schema.Key) error {
	return r.rewrite(ctx, request{table: t, force: true}, keys)
}

// Placeable reports whether the source's current row of that key, if any, has a place.
func (r *Refresher) Placeable(ctx context.Context, t *router.Table, key schema.Key) error {
	rows, err := r.readSources(ctx, t, []schema.Key{key})
	if err != nil {
		return err
	}
	_, err = place(t, rows)
	return err
}

type request struct {
	table *router.Table
	force bool
	// gone holds the keys whose absence from the source is no news to the stream.
	gone map[string]bool
}

func (r *Refresher) rewrite(ctx context.Context, req request, keys []schema.Key) error {
	for size := batchKeys; len(keys) > 0; {
		batch := keys[:min(size, len(keys))]
		rows, err := r.readSources(ctx, req.table, batch)
		if errors.Is(err, errOverflow) {
			size = max(1, len(batch)/4)
			continue
		}
		if err != nil {
			return err
		}
		if err := r.CheckCollisions(ctx, req.table, rows); err != nil {
			return err
		}
		pausepoint.At("refresh-read")
		if err := r.reconcile(ctx, req, batch, rows); err != nil {
			return err
		}
		if r.Refreshed != nil {
			r.Refreshed(req.table, batch)
		}
		keys = keys[len(batch):]
	}
	return nil
}

// readSources returns the rows with these keys, by origin.
func (r *Refresher) readSources(ctx context.Context, t *router.Table, keys []schema.Key) ([][]schema.Row, error) {
	rows := make([][]schema.Row, len(t.Origins))
	size := 0
	for i, origin := range t.Origins {
		q := snapshot.Query{Table: origin.Name, Def: t.Def, Joins: t.JoinsAt(origin), Columns: t.Def.Key, In: keys, CheckShape: true, CheckLimits: len(t.Origins) == 1}
		err := r.scan(ctx, r.Sources[origin.Source], q, func(row schema.Row, _ []schema.Value) error {
			if size += len(row); size > r.Memory && len(keys) > 1 {
				return errOverflow
			}
			rows[i] = append(rows[i], slices.Clone(row))
			return nil
		})
		if err != nil {
			return nil, &SourceError{t, err}
		}
	}
	return rows, nil
}

// slot is a key on one node.
type slot struct {
	node *router.Node
	key  string
}

type wanted struct {
	slot
	row    schema.Row
	orphan bool
	stored bool // the node has exactly this row
}

// placed is where the source's rows belong.
type placed struct {
	rows   []*wanted
	bySlot map[slot]*wanted
	found  map[string]bool // keys that some origin holds
}

func place(t *router.Table, byOrigin [][]schema.Row) (placed, error) {
	result := placed{bySlot: map[slot]*wanted{}, found: map[string]bool{}}
	var values []schema.Value
	for _, row := range slices.Concat(byOrigin...) {
		values = row.Split(values)
		key := string(schema.Key(nil).Pick(values, t.Def.Key))
		if result.found[key] {
			continue // caught moving between two sources; its changes there bring it up again
		}
		result.found[key] = true
		for _, p := range t.Placements {
			nodes, shaped, err := window.Place(p, window.Image{Row: row, Values: values}, new(schema.Row))
			if err != nil {
				return placed{}, err
			}
			for _, node := range nodes {
				w := &wanted{slot: slot{node, key}, row: shaped, orphan: len(t.Joins) > 0 && p.Orphan(values)}
				result.rows, result.bySlot[w.slot] = append(result.rows, w), w
			}
		}
	}
	return result, nil
}

// reconcile makes the targets hold exactly rows under these keys. Reading the targets first is
// cheaper than committing a delete on every one of them.
func (r *Refresher) reconcile(ctx context.Context, req request, keys []schema.Key, rows [][]schema.Row) error {
	t := req.table
	want, err := place(t, rows)
	if err != nil {
		return err
	}
	defer r.window.Reset()
	var key schema.Key
	news := slices.ContainsFunc(keys, func(k schema.Key) bool { return !want.found[string(k)] && !req.gone[string(k)] })
	err = r.scanNodes(ctx, t, t.Def.Key, keys, func(node *router.Node, row schema.Row, values []schema.Value) error {
		key = key[:0].Pick(values, node.Def.Key)
		if w := want.bySlot[slot{node, string(key)}]; w != nil {
			w.stored = bytes.Equal(w.row, row)
		} else {
			r.window.Delete(node, key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, w := range want.rows {
		if w.stored && !req.force {
			continue
		}
		news = true
		r.window.Upsert(w.node, schema.Key(w.key), w.row)
		if w.orphan {
			r.Orphaned(t)
		}
	}
	if news && r.Leads(t) {
		r.ahead[t] = true
	}
	if r.window.Empty() {
		return nil
	}
	return r.Write(ctx, r.window.Batches())
}
