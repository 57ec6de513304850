// Package window folds routed changes into the net operations that bring the targets to the same
// state.
package window

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Batch is the work for one target table. Its deletes go before its upserts, since two keys with
// different bytes can be one key to the server.
type Batch struct {
	Node    *router.Node
	Deletes []schema.Key
	Upserts []schema.Row
}

// Len counts the operations.
func (b Batch) Len() int { return len(b.Deletes) + len(b.Upserts) }

// op is a key followed by the row to upsert, or by nothing for a delete.
type op struct {
	data   []byte
	keyLen uint32
	order  uint32
}

// opOverhead includes the op's entry in a Batch.
const opOverhead = int(unsafe.Sizeof(op{}) + unsafe.Sizeof(schema.Row{}))

func (o op) key() schema.Key { return o.data[:o.keyLen] }

// Window collects operations in log order. Per target table and key bytes, the last one wins.
type Window struct {
	ops     [][]op // by node ID
	touched []*router.Node
	arena   arena
	count   uint32
	mark    uint32
	bytes   int

	key, oldKey schema.Key
	shaped      schema.Row
}

// New returns an empty window for the plan's nodes.
func New(plan *router.Plan) *Window { return &Window{ops: make([][]op, len(plan.Nodes))} }

// Bytes is the memory that the operations take.
func (w *Window) Bytes() int { return w.bytes }

// Empty reports whether there is nothing to write.
func (w *Window) Empty() bool { return w.count == 0 }

// Image is a row with its values split. The zero Image is no row.
type Image struct {
	Row    schema.Row
	Values []schema.Value
}

// Change adds one logged change to a table that is routed by its own columns. It fails if the new
// row cannot be placed.
func (w *Window) Change(t *router.Table, before, after Image) error {
	if before.Row != nil {
		w.oldKey = w.oldKey[:0].Pick(before.Values, t.Def.Key)
	}
	if after.Row != nil {
		w.key = w.key[:0].Pick(after.Values, t.Def.Key)
	}
	for _, p := range t.Placements {
		if before.Row != nil {
			w.deleteOld(p, before)
		}
		if after.Row == nil {
			continue
		}
		nodes, row, err := Place(p, after, &w.shaped)
		if err != nil {
			return err
		}
		for _, node := range nodes {
			w.Upsert(node, w.key, row)
		}
	}
	return nil
}

func (w *Window) deleteOld(p *router.Placement, before Image) {
	nodes, err := p.Route(before.Values)
	if err != nil {
		// The row is leaving a value that no rule covers, which is how an operator mends it.
		nodes = p.Nodes
	}
	for _, node := range nodes {
		w.Delete(node, w.oldKey)
	}
}

// Place returns where a source row belongs and the row as the target has it, which is in scratch
// if the placement reshapes it.
func Place(p *router.Placement, image Image, scratch *schema.Row) ([]*router.Node, schema.Row, error) {
	nodes, err := p.Route(image.Values)
	if err != nil || len(nodes) == 0 {
		return nil, nil, err
	}
	if p.Reshapes() {
		*scratch, err = p.Shape((*scratch)[:0], image.Values)
		return nodes, *scratch, err
	}
	return nodes, withoutJoined(p.Table, image), nil
}

// withoutJoined cuts off the values that were read from other tables to route the row.
func withoutJoined(t *router.Table, image Image) schema.Row {
	if len(t.Joins) == 0 {
		return image.Row
	}
	rest := image.Row
	for range t.Def.Columns {
		_, rest = rest.Next()
	}
	return image.Row[:len(image.Row)-len(rest)]
}

// Upsert adds a row, which it copies.
func (w *Window) Upsert(node *router.Node, key schema.Key, row schema.Row) {
	data := w.arena.join(key, row)
	ops := w.ops[node.ID]
	if ops == nil {
		w.touched = append(w.touched, node)
	}
	w.bytes += len(data)
	// An update in place arrives as a delete and then an upsert, for which one entry will do.
	if n := len(ops) - 1; n >= 0 && ops[n].order >= w.mark && bytes.Equal(ops[n].data, key) {
		ops[n].data = data
		return
	}
	w.ops[node.ID] = append(ops, op{data, uint32(len(key)), w.count})
	w.count++
	w.bytes += opOverhead
}

// Delete adds the removal of a key.
func (w *Window) Delete(node *router.Node, key schema.Key) { w.Upsert(node, key, nil) }

// Mark notes a transaction boundary.
func (w *Window) Mark() { w.mark = w.count }

// Undo takes back the operations added since Mark or Reset.
func (w *Window) Undo() {
	for _, node := range w.touched {
		w.ops[node.ID] = slices.DeleteFunc(w.ops[node.ID], func(o op) bool { return o.order >= w.mark })
	}
	w.count = w.mark
}

// Batches returns the net operations, valid until Reset. They are sorted by key bytes, which is
// close enough to index order to save the server work; nothing depends on that order.
func (w *Window) Batches() []Batch {
	batches := make([]Batch, 0, len(w.touched))
	for _, node := range w.touched {
		ops := w.ops[node.ID]
		slices.SortFunc(ops, func(a, b op) int {
			if c := bytes.Compare(a.key(), b.key()); c != 0 {
				return c
			}
			return cmp.Compare(a.order, b.order)
		})
		batch := Batch{Node: node, Upserts: make([]schema.Row, 0, len(ops))}
		for i, o := range ops {
			switch {
			case i+1 < len(ops) && bytes.Equal(o.key(), ops[i+1].key()):
			case int(o.keyLen) == len(o.data):
				batch.Deletes = append(batch.Deletes, o.data)
			default:
				batch.Upserts = append(batch.Upserts, o.data[o.keyLen:])
			}
		}
		if batch.Len() > 0 {
			batches = append(batches, batch)
		}
	}
	return batches
}

// Reset empties the window.
func (w *Window) Reset() {
	for _, node := range w.touched {
		w.ops[node.ID] = nil
	}
	w.touched, w.count, w.mark, w.bytes = w.touched[:0], 0, 0, 0
	w.arena.reset()
}
