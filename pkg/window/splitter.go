package window

import (
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Splitter deals a chunk's rows out to their target tables. The rows are distinct and in key order
// already, so it neither folds nor copies them. The zero value is ready.
type Splitter struct {
	batches []Batch
	slot    map[*router.Node]int
	values  []schema.Value
	shaped  schema.Row
	arena   arena
}

// Split returns the batches, valid until the next call, and the number of rows without a parent.
func (s *Splitter) Split(t *router.Table, rows []schema.Row) (batches []Batch, orphans int64, err error) {
	s.reset()
	for _, row := range rows {
		s.values = row.Split(s.values)
		for _, p := range t.Placements {
			nodes, shaped, err := Place(p, Image{row, s.values}, &s.shaped)
			if err != nil {
				return nil, 0, err
			}
			if p.Reshapes() {
				shaped = s.arena.join(shaped, nil)
			}
			if len(t.Joins) > 0 && p.Orphan(s.values) {
				orphans++
			}
			for _, node := range nodes {
				batch := s.batchFor(node)
				batch.Upserts = append(batch.Upserts, shaped)
			}
		}
	}
	return s.batches, orphans, nil
}

func (s *Splitter) reset() {
	for i := range s.batches {
		clear(s.batches[i].Upserts)
	}
	s.batches, s.slot = s.batches[:0], map[*router.Node]int{}
	s.arena.reset()
}

func (s *Splitter) batchFor(node *router.Node) *Batch {
	i, ok := s.slot[node]
	if !ok {
		i = len(s.batches)
		s.slot[node] = i
		if i < cap(s.batches) {
			s.batches = s.batches[:i+1]
			s.batches[i] = Batch{Node: node, Upserts: s.batches[i].Upserts[:0]}
		} else {
			s.batches = append(s.batches, Batch{Node: node})
		}
	}
	return &s.batches[i]
}
