package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// suspect is a key whose rows did not match in a scan.
type suspect struct {
	key schema.Key
	// only is the site that holds the key, if the sources did not. Other sites speak for themselves.
	only *site
}

// expected is a row that one site should hold.
type expected struct {
	digest xxh3.Uint128
	row    int32 // among the cut's source rows
	met    bool
}

// matcher compares one cut at a time. It keeps a digest of each source row for each site that should
// hold it, so a mismatch names its rows without another read.
type matcher struct {
	*check
	imager
	pages []snapshot.Rows

	cut      *cut
	expected [][]expected // by site, in the order of the source's rows
	keys     []byte
	keyEnds  []int
	doubted  []bool // by source row
	// rowByKey is filled only once a row is not where it is expected.
	rowByKey map[xxh3.Uint128]int32
	batch    []suspect
}

func (m *matcher) match(ctx context.Context, next *cut) error {
	m.expect(next)
	for _, s := range next.sites {
		if err := m.meet(ctx, s); err != nil {
			return m.targetError(s, err)
		}
	}
	for row, doubted := range m.doubted {
		if !doubted {
			continue
		}
		if err := m.accuse(ctx, m.keyAt(row), nil); err != nil {
			return err
		}
	}
	if err := m.hand(ctx); err != nil {
		return err
	}
	close(next.suspects)
	return nil
}

// expect digests the source's rows, which frees their pages.
func (m *matcher) expect(next *cut) {
	m.cut, m.keys, m.keyEnds, m.doubted = next, m.keys[:0], append(m.keyEnds[:0], 0), m.doubted[:0]
	clear(m.rowByKey)
	m.expected = slices.Grow(m.expected[:0], len(next.sites))[:len(next.sites)]
	for i := range m.expected {
		m.expected[i] = m.expected[i][:0]
	}
	digest := func(s *site, image schema.Row) {
		m.expected[s.index] = append(m.expected[s.index], expected{digest: xxh3.Hash128(image), row: int32(len(m.doubted))})
	}
	for _, page := range m.pages {
		for _, row := range page.Rows {
			m.keys = append(m.keys, m.split(next.view, row)...)
			m.keyEnds = append(m.keyEnds, len(m.keys))
			// A row without a place is left to its trial, by when it may have one.
			unplaced := m.place(next.view, row, digest) != nil
			m.doubted = append(m.doubted, unplaced)
		}
	}
}

func (m *matcher) keyAt(row int) schema.Key { return m.keys[m.keyEnds[row]:m.keyEnds[row+1]] }

// meet reads a site's rows. Both sides come in key order, so a row is nearly always the next one
// expected; nothing but speed depends on that.
func (m *matcher) meet(ctx context.Context, s *site) error {
	list, next := m.expected[s.index], 0
	q := s.query()
	q.After, q.Through = m.cut.after, m.cut.through
	err := m.readPages(ctx, m.Targets[s.Target], q, &m.pages[0], func(rows []schema.Row) error {
		m.cut.held[s.index] += int64(len(rows))
		for _, row := range rows {
			digest := xxh3.Hash128(m.of(s, row))
			if next >= len(list) || list[next].digest != digest {
				at, err := m.find(ctx, s, row)
				if err != nil {
					return err
				}
				if at < 0 {
					continue
				}
				next = at
			}
			list[next].met = list[next].digest == digest
			next++
		}
		return nil
	})
	for _, e := range list {
		m.doubted[e.row] = m.doubted[e.row] || !e.met
	}
	return err
}

// find returns the place of a row's key among those that its site should hold. If it has none, the
// row becomes a suspect and the place is -1.
func (m *matcher) find(ctx context.Context, s *site, row schema.Row) (int, error) {
	if len(m.rowByKey) == 0 {
		if m.rowByKey == nil {
			m.rowByKey = make(map[xxh3.Uint128]int32, len(m.doubted))
		}
		for n := range m.doubted {
			m.rowByKey[xxh3.Hash128(m.keyAt(n))] = int32(n)
		}
	}
	key := m.keyOf(s.read, row)
	n, onSource := m.rowByKey[xxh3.Hash128(key)]
	if !onSource {
		return -1, m.accuse(ctx, key, s)
	}
	at, belongs := slices.BinarySearchFunc(m.expected[s.index], n, func(e expected, n int32) int { return cmp.Compare(e.row, n) })
	if !belongs {
		m.doubted[n] = true
		return -1, nil
	}
	return at, nil
}

func (m *matcher) accuse(ctx context.Context, key schema.Key, only *site) error {
	if m.batch = append(m.batch, suspect{slices.Clone(key), only}); len(m.batch) < batchKeys {
		return nil
	}
	return m.hand(ctx)
}

// hand passes the suspects on. It blocks while too many wait, which bounds their memory.
func (m *matcher) hand(ctx context.Context) error {
	batch := m.batch
	if m.batch = nil; batch == nil {
		return nil
	}
	return send(ctx, m.cut.suspects, batch)
}
