package verify

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// Backlog reads the sources' logs from the last checkpoint and applies nothing. It tells a row that
// is only behind from one that is damaged. It serves one goroutine at a time.
type Backlog struct {
	plan    *router.Plan
	feeds   []*backlogFeed
	wake    chan struct{}
	spool   string
	changed changeLog
	// whole holds the tables whose changed rows the logs do not name.
	whole map[*router.Table]bool
	// altered holds those whose logged rows may no longer fit their saved definition.
	altered map[*router.Table]bool
	// followers is given no memory, so it answers each cascade or lookup by naming whole tables.
	followers     *refresh.Refresher
	before, after []schema.Value
	imager
}

// BacklogOptions are those of the engine that is not running.
type BacklogOptions struct {
	Plan     *router.Plan
	Progress *checkpoint.Progress
	Sources  []engine.Source
	SpoolDir string
	Memory   int64
	Logger   *slog.Logger
}

// OpenBacklog starts reading. The caller must Close it.
func OpenBacklog(ctx context.Context, o BacklogOptions) (_ *Backlog, err error) {
	b := &Backlog{
		plan: o.Plan, wake: make(chan struct{}, 1), whole: map[*router.Table]bool{}, altered: map[*router.Table]bool{},
		changed: changeLog{tables: map[string]*changes{}, budget: int(o.Memory / 4), now: 1},
	}
	b.followers = refresh.New(refresh.Options{Plan: o.Plan, Stale: func(t *router.Table, _ checkpoint.Staleness) { b.whole[t] = true }})
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	for _, saved := range o.Progress.Tables {
		t := o.Plan.ByID(saved.ID)
		if len(t.Placements) > 0 {
			b.changed.tables[t.ID] = newChanges(t.Def)
		}
		b.followers.Import(t, saved.Pending)
	}
	b.followers.Postpone()
	// A log tidies its spool, so it gets a copy of the prepared transactions that the engine will need.
	if b.spool, err = os.MkdirTemp("", "binsync-backlog-"); err != nil {
		return nil, err
	}
	if err := os.CopyFS(b.spool, os.DirFS(o.SpoolDir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, source := range o.Sources {
		f := &backlogFeed{Backlog: b, index: i, source: source}
		f.log, err = source.Follow(ctx, binlog.Options{
			From: o.Progress.Sources[i].Position, Wants: func(name schema.Name) bool { return f.find(name) != nil },
			SpoolDir: filepath.Join(b.spool, strconv.Itoa(i)), Memory: int(o.Memory) / 8 / len(o.Sources), Wake: b.wake, Logger: o.Logger,
		})
		if err != nil {
			return nil, err
		}
		b.feeds = append(b.feeds, f)
	}
	return b, nil
}

// Close ends the connections.
func (b *Backlog) Close() {
	for _, f := range b.feeds {
		f.log.Close()
	}
	_ = os.RemoveAll(b.spool)
}

// holds reports whether the logs, as far as they are read, may have changed a row.
func (b *Backlog) holds(t *router.Table, key schema.Key) bool {
	return b.whole[t] || b.changed.tables[t.ID].covers(key)
}

// backlogTurn lets a trial use the backlog as it would an engine.
type backlogTurn struct {
	*Backlog
	ctx context.Context //nolint:containedctx // a turn's methods have none of their own
}

// AwaitVisible has nothing to wait for, since no row that the log has named is judged.
func (backlogTurn) AwaitVisible() error { return nil }

func (backlogTurn) Settled() bool { return true }

func (b backlogTurn) CatchUp() error {
	for _, f := range b.feeds {
		head, err := f.source.Head(b.ctx)
		for err == nil && !f.log.Reached(head) {
			var delivered bool
			if delivered, err = f.log.Next(f); err == nil && !delivered {
				_, err = receive(b.ctx, b.wake)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// backlogFeed is the binlog.Handler of one source.
type backlogFeed struct {
	*Backlog
	index  int
	source engine.Source
	log    engine.Log
}

func (f *backlogFeed) find(name schema.Name) *router.Table {
	return f.plan.Find(router.Origin{Source: f.index, Name: name})
}

func (f *backlogFeed) Table(name schema.Name) *schema.Table {
	if t := f.find(name); t != nil && !f.altered[t] {
		return t.Def
	}
	return nil
}

func (f *backlogFeed) Change(c *binlog.Change) error {
	t := f.find(c.Name)
	changed := f.changed.tables[t.ID]
	for _, row := range [...]schema.Row{c.Before, c.After} {
		if row != nil && changed != nil {
			f.changed.add(changed, f.keyOf(t.Def, row))
		}
	}
	change := refresh.Change{Table: t, Cascades: !c.NoForeignKeyChecks}
	if c.Before != nil {
		f.before = c.Before.Split(f.before)
		change.Before = f.before
	}
	if c.After != nil {
		f.after = c.After.Split(f.after)
		change.After = f.after
	}
	f.followers.Note(change, func(*router.Table) bool { return true })
	if !f.followers.Idle() {
		f.followers.Postpone()
	}
	return nil
}

func (f *backlogFeed) Statement(s *binlog.Statement) error {
	scanned, err := sqlscan.Scan(s.SQL, s.Database, sqlscan.ModeOf(s.SQLMode, s.ClientCollation))
	if err != nil {
		return err
	}
	for _, name := range scanned.Writes {
		if t := f.find(name); t != nil && scanned.Verb != sqlscan.Other {
			f.whole[t], f.altered[t] = true, true
			f.followers.Unseen(t)
		}
	}
	return nil
}
