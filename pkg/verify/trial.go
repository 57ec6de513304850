package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

// batchKeys is the most keys in one trial.
const batchKeys = 1000

var errTooLarge = errors.New("the rows of a trial exceed its memory")

var pages = sync.Pool{New: func() any { return new(snapshot.Rows) }}

// trial compares the rows of some keys. In a turn it reads the sources, lets the stream pass that
// read, and reads the targets while the stream stands still. A site that the stream did not write
// the key to must match the source's row, and any other what was last written. So a row gets a
// verdict however often it changes.
type trial struct {
	*check
	view *view
	imager
	keys  []schema.Key
	byKey map[string]*accused
	bytes int
	// doubtful is set once the stream has refreshed rows of the table. A refresh reads ahead of the
	// stream, so its write can evict a row whose own change is still to come.
	doubtful bool
}

// accused is one key of a trial.
type accused struct {
	holdings []holding
	// refreshed means that the stream has itself compared the key with a later read of the source.
	refreshed bool
	unplaced  error
}

// holding is a key on one site.
type holding struct {
	site *site
	want schema.Row // nil if the site should not hold the key
	// rival is another origin's row under the same key. The site cannot match both.
	rival   schema.Row
	written bool
	present bool
	changes []Change
}

func (h *holding) expect(image schema.Row) {
	if h.want == nil {
		h.want = slices.Clone(image)
	} else if !bytes.Equal(h.want, image) {
		h.rival = slices.Clone(image)
	}
}

func (a *accused) on(s *site) *holding {
	at := slices.IndexFunc(a.holdings, func(h holding) bool { return h.site == s })
	if at < 0 {
		at, a.holdings = len(a.holdings), append(a.holdings, holding{site: s})
	}
	return &a.holdings[at]
}

func (c *check) newTrial(v *view, keys []schema.Key) *trial {
	t := &trial{check: c, view: v, keys: keys, byKey: make(map[string]*accused, len(keys))}
	all := make([]accused, len(keys))
	for i, key := range keys {
		t.byKey[string(key)] = &all[i]
	}
	return t
}

// glance reads both sides without regard to the stream, so only a match means anything.
func (t *trial) glance(ctx context.Context) error {
	if err := t.readSources(ctx); err != nil {
		return err
	}
	return t.readTargets(ctx)
}

func (t *trial) hold(ctx context.Context, stream turn) error {
	pausepoint.At("verify-turn")
	if err := stream.AwaitVisible(); err != nil {
		return err
	}
	if err := t.readSources(ctx); err != nil {
		return err
	}
	pausepoint.At("verify-trial")
	t.Journal.watch(t)
	err := catchUp(stream)
	t.Journal.unwatch(t)
	if err != nil {
		return err
	}
	return t.readTargets(ctx)
}

func (t *trial) readSources(ctx context.Context) error {
	page, _ := pages.Get().(*snapshot.Rows)
	defer pages.Put(page)
	for _, origin := range t.view.Origins {
		q := t.view.sourceQuery(origin)
		q.Columns, q.In = q.Def.Key, t.keys
		err := t.readPages(ctx, t.Sources[origin.Source], q, page, func(rows []schema.Row) error {
			for _, row := range rows {
				// A collation can match a key that was not asked for.
				if a := t.byKey[string(t.split(t.view, row))]; a != nil {
					a.unplaced = cmp.Or(a.unplaced, t.place(t.view, row, func(s *site, image schema.Row) {
						a.on(s).expect(image)
						t.bytes += len(image)
					}))
				}
			}
			if t.bytes > int(t.Tuning.Memory/16) && len(t.keys) > 1 {
				return errTooLarge
			}
			return nil
		})
		if err != nil {
			return t.sourceError(t.view.Table, err)
		}
	}
	return nil
}

func (t *trial) readTargets(ctx context.Context) error {
	page, _ := pages.Get().(*snapshot.Rows)
	defer pages.Put(page)
	for _, s := range t.view.sites {
		q := s.query()
		q.Columns, q.In = q.Def.Key, t.keys
		err := t.readPages(ctx, t.Targets[s.Target], q, page, func(rows []schema.Row) error {
			for _, row := range rows {
				a := t.byKey[string(t.keyOf(s.read, row))]
				if a == nil {
					continue
				}
				h, image := a.on(s), t.of(s, row)
				if h.present = true; h.want != nil && !bytes.Equal(h.want, image) {
					h.changes = s.changes(h.want, image)
				} else if h.rival != nil {
					h.changes = s.changes(h.rival, image)
				}
			}
			return nil
		})
		if err != nil {
			return t.targetError(s, err)
		}
	}
	return nil
}

// written takes in what the stream has committed.
func (t *trial) written(batch window.Batch) {
	if batch.Node.Placement.Table != t.view.Table {
		return
	}
	s := t.view.siteOf(batch.Node)
	for _, key := range batch.Deletes {
		if a := t.byKey[string(key)]; a != nil {
			*a.on(s), a.unplaced = holding{site: s, written: true}, nil
		}
	}
	for _, row := range batch.Upserts {
		if a := t.byKey[string(t.keyOf(s.read, row))]; a != nil {
			*a.on(s), a.unplaced = holding{site: s, written: true, want: slices.Clone(t.of(s, row))}, nil
		}
	}
}

// refreshed takes in keys that the stream has read again, and written where they differed.
func (t *trial) refreshed(table *router.Table, keys []schema.Key) {
	if table != t.view.Table {
		return
	}
	t.doubtful = true
	for _, key := range keys {
		if a := t.byKey[string(key)]; a != nil {
			a.refreshed, a.unplaced = true, nil
		}
	}
}

// differences lists what the trial found. It fails for a source row that no rule places.
func (t *trial) differences() ([]*Difference, error) {
	var found []*Difference
	for _, key := range t.keys {
		a := t.byKey[string(key)]
		first := len(found)
		found = t.classify(found, key, slices.DeleteFunc(a.holdings, func(h holding) bool { return a.refreshed && !h.written }))
		switch {
		case t.Engine == nil && (a.unplaced != nil || len(found) > first) && t.Backlog.holds(t.view.Table, key):
			found = append(found[:first], &Difference{Kind: behind, key: key, site: anySite(found[first:], t.view)})
		case a.unplaced != nil:
			return nil, a.unplaced
		}
	}
	return found, nil
}

func anySite(found []*Difference, v *view) *site {
	if len(found) > 0 {
		return found[0].site
	}
	return v.sites[0]
}
