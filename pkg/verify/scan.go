package verify

import (
	"bytes"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// firstRangeRows is read before anything is known of a table's rows.
const firstRangeRows = 1000

// span is the keys of a table past after and up to through. A nil bound is open.
type span struct {
	*view
	after, through schema.Key
}

// cut is a part of a span that is compared at once. Both sides are read by the same bounds, and
// only servers order keys. Whatever order a server has, each of its keys is in some cut.
type cut struct {
	span
	final bool // of its span
	// suspects is closed once the counts are set.
	suspects chan []suspect
	rows     int64   // on the sources
	held     []int64 // by site
}

// scan compares spans, and hands their cuts to collect in order. One goroutine reads the sources,
// each read starting where the last ended, and the workers read the targets.
func (c *check) scan(ctx context.Context, spans []span, collect func(context.Context, *cut) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// The workers may run ahead while a trial holds the collector up.
	cuts, idle := make(chan *cut, 4*c.workers), make(chan *matcher, c.workers)
	for range c.workers {
		idle <- &matcher{check: c}
	}
	group.Go(func() error {
		for _, s := range spans {
			cutter := cutter{check: c, rest: s, rows: min(firstRangeRows, c.rangeRows)}
			for final := false; !final; {
				m, err := receive(ctx, idle)
				if err != nil {
					return err
				}
				next, err := cutter.next(ctx, m)
				if err != nil {
					return err
				}
				final = next.final
				pausepoint.At("verify-read")
				group.Go(func() error {
					defer func() { idle <- m }()
					return m.match(ctx, next)
				})
				if err := send(ctx, cuts, next); err != nil {
					return err
				}
			}
		}
		close(cuts)
		return nil
	})
	group.Go(func() error {
		for {
			next, err := receive(ctx, cuts)
			if next == nil {
				return err
			}
			if err := collect(ctx, next); err != nil {
				return err
			}
		}
	})
	return group.Wait()
}

// cutter reads a span from the sources, a cut at a time.
type cutter struct {
	*check
	rest span
	// leader is the origin whose rows decide where a cut ends, after rows of them.
	leader, rows int
	// What the last read has yet to pay the throttle.
	owedRows, owedBytes int
}

// next leaves the cut's rows in m.pages, by origin.
func (k *cutter) next(ctx context.Context, m *matcher) (*cut, error) {
	if err := k.pace(ctx, k.owedRows, k.owedBytes); err != nil {
		return nil, err
	}
	origins := len(k.rest.Origins)
	m.pages = slices.Grow(m.pages[:0], origins)[:origins]
	next := &cut{span: k.rest, final: true, suspects: make(chan []suspect, 2), held: make([]int64, len(k.rest.sites))}
	for whole := false; !whole; {
		var err error
		if whole, err = k.read(ctx, next, m.pages); err != nil {
			return nil, k.sourceError(k.rest.Table, err)
		}
	}
	k.rest.after, k.owedRows, k.owedBytes = next.through, 0, 0
	for _, page := range m.pages {
		k.owedRows, k.owedBytes = k.owedRows+len(page.Rows), k.owedBytes+page.Bytes()
	}
	if next.rows = int64(k.owedRows); next.rows > 0 {
		// The margin keeps most reads under their limit of bytes, where stopping costs a connection.
		k.rows = max(1, min(k.rangeRows, k.leaderBytes()*9/10/(k.owedBytes/k.owedRows+1)))
	}
	return next, nil
}

func (k *cutter) leaderBytes() int { return k.pageBytes() / (2*len(k.rest.Origins) - 1) }

// read ends the cut where the leader's page does. If another origin has too many rows up to there,
// it takes the lead, and the cut, which is now narrower, must be read again.
func (k *cutter) read(ctx context.Context, next *cut, pages []snapshot.Rows) (whole bool, err error) {
	sources := k.Sources
	if k.ScanSources != nil {
		sources = k.ScanSources
	}
	for n := range pages {
		at, slack := (k.leader+n)%len(pages), min(n+1, 2)
		origin, page := next.Origins[at], &pages[at]
		q := next.sourceQuery(origin)
		q.After, q.Through, q.Limit, q.MaxBytes = next.after, next.through, slack*k.rows, slack*k.leaderBytes()
		if err := sources[origin.Source].Read(ctx, q, page); err != nil {
			return false, err
		}
		if !page.More {
			continue
		}
		last := lastKey(next.Def, page)
		if bytes.Equal(last, next.through) {
			continue
		}
		next.through, next.final = last, false
		if n > 0 {
			k.leader = at
			return false, nil
		}
	}
	return true, nil
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// receive returns the zero value from a closed channel.
func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
