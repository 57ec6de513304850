package engine

import (
	"fmt"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/window"
)

// feed folds one source's transactions into the engine's window.
type feed struct {
	engine *Engine
	index  int
	source Source
	log    Log
	// goal is the newest head that the source is known to have.
	goal  binlog.Position
	moved bool // since the last flush

	byName        map[schema.Name]*table
	before, after []schema.Value
}

func (e *Engine) openFeeds() error {
	for _, f := range e.feeds {
		saved := e.Progress.Sources[f.index]
		log, err := f.source.Follow(e.stop, binlog.Options{
			From: saved.Position, Wake: e.wake, Logger: e.Logger.With("source", saved.Name),
			Wants:    func(name schema.Name) bool { return e.Plan.Find(f.origin(name)) != nil },
			SpoolDir: e.SpoolDir,
			Memory:   e.share(readAheadShare) / len(e.feeds),
		})
		if err != nil {
			return err
		}
		f.log, f.byName = log, map[schema.Name]*table{}
	}
	// An earlier run may have written anything up to now, beyond its checkpoint.
	heads, err := e.heads()
	for _, t := range e.tables {
		t.horizon = heads
	}
	return err
}

func (e *Engine) closeFeeds() {
	for _, f := range e.feeds {
		if f.log != nil {
			f.log.Close()
		}
	}
}

func (f *feed) origin(name schema.Name) router.Origin {
	return router.Origin{Source: f.index, Name: name}
}

// find returns the table whose events under that name count in the current transaction.
func (f *feed) find(name schema.Name) *table {
	t := f.byName[name]
	if t == nil {
		if t = f.engine.tables[f.engine.Plan.Find(f.origin(name))]; t == nil {
			return nil
		}
		f.byName[name] = t
	}
	if t.saved.Since != nil && f.log.Within(t.saved.Since[f.index]) {
		return nil
	}
	return t
}

// Table implements binlog.Handler.
func (f *feed) Table(name schema.Name) *schema.Table {
	// Rows that follow a migration in its transaction are those of CREATE TABLE ... SELECT, and will be copied.
	if t := f.find(name); t != nil && f.engine.migration == nil {
		return t.Def
	}
	return nil
}

// Change implements binlog.Handler.
func (f *feed) Change(c *binlog.Change) error {
	e, t := f.engine, f.byName[c.Name]
	if e.full() || e.refresher.Guards(t.Table) {
		// The position stays before this transaction, so a crash replays all of it.
		if err := e.flush(); err != nil {
			return err
		}
	}
	t.counters.changes.Add(1)
	before, after := split(c.Before, &f.before), split(c.After, &f.after)
	if refresh.Always(t.Table) {
		e.refresher.Mark(t.Table, before.Values)
		e.refresher.Mark(t.Table, after.Values)
	} else if err := e.window.Change(t.Table, before, after); err != nil {
		if err := f.outlived(t, before, after, err); err != nil {
			return err
		}
	}
	e.refresher.Note(refresh.Change{Table: t.Table, Before: before.Values, After: after.Values, Cascades: !c.NoForeignKeyChecks}, f.settled)
	return nil
}

func split(row schema.Row, scratch *[]schema.Value) window.Image {
	if row == nil {
		return window.Image{}
	}
	*scratch = row.Split(*scratch)
	return window.Image{Row: row, Values: *scratch}
}

// outlived deals with a logged row that has no place. If the source's row has one by now, as it
// does once an operator has mended it, that row is carried instead. Otherwise cause stands.
func (f *feed) outlived(t *table, before, after window.Image, cause error) error {
	e := f.engine
	if err := e.awaitVisible(); err != nil {
		return err
	}
	key := schema.Key(nil).Pick(after.Values, t.Def.Key)
	if err := e.refresher.Placeable(e.work, t.Table, key); err != nil {
		if _, halts := fault.As(err); halts || isMismatch(err) {
			return fmt.Errorf("after position %s: %w", f.log.Position(), cause)
		}
		return err
	}
	if err := e.window.Change(t.Table, before, window.Image{}); err != nil {
		return err
	}
	e.refresher.Mark(t.Table, after.Values)
	return nil
}

// settled reports whether the targets hold all of a table, and nothing from a read that was made
// at or after the current transaction.
func (f *feed) settled(rt *router.Table) bool {
	t := f.engine.tables[rt]
	return len(t.saved.Copies) == 0 && t.saved.Stale < checkpoint.RowsMissing && !f.log.Within(t.horizon[f.index])
}
