package engine

import (
	"context"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

const sweepRows = 5000

// sweep goes through the rows that the targets hold and refreshes each, until open ends.
func (e *Engine) sweep(open context.Context) error {
	var page snapshot.Rows
	bytes, first := 0, true
	for _, t := range e.outstanding {
		for t.saved.Sweep != nil && len(t.saved.Copies) == 0 {
			if !e.pace(open, first, len(page.Rows), bytes) {
				return nil
			}
			first = false
			next, err := e.sweepPage(t, *t.saved.Sweep, &page)
			if err != nil {
				return err
			}
			bytes = page.Bytes()
			e.mu.Lock()
			t.saved.Sweep, e.unsaved = next, true
			e.mu.Unlock()
			if err := e.saveIfDue(); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepPage returns the place after the page, or nil at the end of the last node.
func (e *Engine) sweepPage(t *table, at checkpoint.Sweep, page *snapshot.Rows) (*checkpoint.Sweep, error) {
	var nodes []*router.Node
	for _, p := range t.Placements {
		nodes = append(nodes, p.Nodes...)
	}
	node := nodes[at.Node]
	err := e.TargetReaders[node.Target].Read(e.work, snapshot.Query{
		Table: node.Name, Def: node.Def, After: at.After,
		Limit: min(sweepRows, e.Tuning.ChunkRows), MaxBytes: e.share(refreshShare),
	}, page)
	if err != nil {
		return nil, err
	}
	keys := make([]schema.Key, len(page.Rows))
	var values []schema.Value
	for i, row := range page.Rows {
		values = row.Split(values)
		keys[i] = schema.Key(nil).Pick(values, node.Def.Key)
	}
	if err := e.refresher.Keys(e.work, t.Table, keys); err != nil {
		return nil, err
	}
	switch {
	case page.More:
		return &checkpoint.Sweep{Node: at.Node, After: keys[len(keys)-1]}, nil
	case at.Node+1 < len(nodes):
		return &checkpoint.Sweep{Node: at.Node + 1}, nil
	}
	return nil, nil //nolint:nilnil // no place is left
}
