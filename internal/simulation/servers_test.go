package simulation

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

func encode(r row) schema.Row {
	var encoded schema.Row
	for _, v := range r {
		if v == null {
			encoded = encoded.Append(nil)
		} else {
			encoded = encoded.Append([]byte(strconv.Itoa(v)))
		}
	}
	return encoded
}

func decode(encoded schema.Row) row {
	var r row
	for _, v := range encoded.Split(nil) {
		n, err := strconv.Atoi(string(v))
		if err != nil {
			n = null
		}
		r = append(r, n)
	}
	return r
}

func (d database) read(q snapshot.Query, into *snapshot.Rows) {
	into.Rows, into.More = nil, false
	for _, r := range d.sorted(q.Table.Table) {
		if q.After != nil && r[0] <= decode(q.After)[0] || q.Through != nil && r[0] > decode(q.Through)[0] {
			continue
		}
		if q.Columns != nil && !slices.ContainsFunc(q.In, func(k schema.Key) bool { return decode(k)[0] == r[q.Columns[0]] }) {
			continue
		}
		into.Rows = append(into.Rows, encode(d.joined(r, q.Joins)))
		if into.More = len(into.Rows) == q.Limit; into.More {
			return
		}
	}
}

func (d database) joined(r row, joins []schema.Join) row {
	chain, all := []row{r}, slices.Clone(r)
	for _, join := range joins {
		var found row
		if from := chain[join.From]; from != nil {
			found = d[join.Table.Table][from[join.FromColumn]]
		}
		chain = append(chain, found)
		for _, column := range join.Select {
			if found == nil {
				all = append(all, null)
			} else {
				all = append(all, found[column])
			}
		}
	}
	return all
}

// source has logged len(log) transactions, of which a SELECT sees the first visible.
type source struct {
	world     *world
	log       [][]change
	versions  []database // one more than log
	visible   int
	delivered int
}

func position(transactions int) binlog.Position {
	return binlog.Position{File: "log", Offset: uint64(transactions)}
}

func (s *source) latest() database { return s.versions[len(s.log)] }

func (s *source) Read(_ context.Context, q snapshot.Query, into *snapshot.Rows) error {
	return s.world.step(func() { s.versions[s.visible].read(q, into) })
}

func (s *source) Bound(_ context.Context, name schema.Name, _ *schema.Table) (bound schema.Key, err error) {
	err = s.world.step(func() {
		if rows := s.versions[s.visible].sorted(name.Table); len(rows) > 0 {
			bound = encode(rows[len(rows)-1][:1])
		}
	})
	return bound, err
}

func (s *source) Head(context.Context) (head binlog.Position, err error) {
	err = s.world.step(func() { head = position(len(s.log)) })
	return head, err
}

func (s *source) Follow(_ context.Context, o binlog.Options) (engine.Log, error) {
	s.delivered = int(o.From.Offset)
	return &log{source: s, wake: o.Wake}, nil
}

type log struct {
	*source
	wake       chan<- struct{}
	delivering int // 1 inside Next
}

func (l *log) Next(h binlog.Handler) (bool, error) {
	select {
	case l.wake <- struct{}{}: // the world moves only when it is called
	default:
	}
	var arrived bool
	err := l.world.step(func() { arrived = l.delivered < len(l.log) && l.world.random.IntN(4) > 0 })
	if err != nil || !arrived {
		l.world.idle()
		return false, err
	}
	l.delivering = 1
	for _, c := range l.log[l.delivered] {
		name := schema.Name{DB: sourceDatabase, Table: c.spec.name}
		if def := h.Table(name); def != nil {
			if err := h.Change(&binlog.Change{Table: def, Name: name, Before: encode(c.before), After: encode(c.after)}); err != nil {
				return false, err
			}
		}
	}
	l.delivered, l.delivering = l.delivered+1, 0
	return true, nil
}

func (l *log) Position() binlog.Position      { return position(l.delivered) }
func (l *log) Reached(p binlog.Position) bool { return l.delivered >= int(p.Offset) }
func (l *log) Within(p binlog.Position) bool  { return l.delivered < int(p.Offset) }
func (*log) CommitTime() time.Time            { return time.Time{} }
func (*log) Saved(binlog.Position)            {}
func (*log) Close()                           {}

func (l *log) AwaitVisible(context.Context) error {
	return l.world.step(func() {
		if l.world.flaw != readsBehindTheStream {
			l.visible = max(l.visible, l.delivered+l.delivering)
		}
	})
}

type target struct {
	world *world
	data  database
}

func (t *target) Read(_ context.Context, q snapshot.Query, into *snapshot.Rows) error {
	return t.world.step(func() { t.data.read(q, into) })
}

// targets commits each row by itself and in any order, which covers every split into transactions.
type targets struct {
	world *world
	// late holds chunks back, for the flaw that lets the stream overtake them.
	late []write
}

type write struct {
	node   *router.Node
	row    row
	delete bool
}

func (ts *targets) writes(batches []window.Batch) []write {
	var deletes, upserts []write
	for _, batch := range batches {
		for _, key := range batch.Deletes {
			deletes = append(deletes, write{batch.Node, decode(key), true})
		}
		for _, r := range batch.Upserts {
			upserts = append(upserts, write{batch.Node, decode(r), false})
		}
	}
	ts.world.shuffle(deletes)
	ts.world.shuffle(upserts)
	return append(deletes, upserts...)
}

func (ts *targets) commit(writes []write) error {
	for _, w := range writes {
		err := ts.world.step(func() {
			data, table := ts.world.targets[w.node.Target].data, w.node.Name.Table
			if w.delete {
				delete(data[table], w.row[0])
				return
			}
			for _, evicted := range data.colliding(ts.world.spec(table), w.row) {
				delete(data[table], evicted[0])
			}
			data.put(table, w.row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (ts *targets) Apply(_ context.Context, batches []window.Batch) error {
	late := ts.late
	ts.late = nil
	return ts.commit(append(ts.writes(batches), late...))
}

func (ts *targets) Load(_ context.Context, batches []window.Batch) error {
	writes := ts.writes(batches)
	if ts.world.flaw == streamOvertakesChunk {
		ts.world.mu.Lock()
		ts.late = append(ts.late, writes...)
		ts.world.mu.Unlock()
	}
	return ts.commit(writes)
}

func (*targets) BuildIndexes(context.Context, *router.Table) error { return nil }
func (*targets) Ledger() checkpoint.Ledger                         { return checkpoint.Ledger{} }
