package engine

import (
	"errors"
	"fmt"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/snapshot"
)

// drain refreshes what is pending, unless the stream has yet to reach a schema change that the
// source has had.
func (e *Engine) drain() error {
	if e.refresher.Idle() {
		return nil
	}
	e.unsaved = true
	if e.mayRead() {
		err := e.refreshing(func() error { return e.refresher.Drain(e.work) })
		if err = e.tolerateMismatch(err); err != nil {
			return err
		}
	}
	if !e.refresher.Idle() {
		e.refresher.Postpone()
	}
	return nil
}

// refreshing runs a refresh under the rule.
func (e *Engine) refreshing(run func() error) error {
	if err := e.awaitVisible(); err != nil {
		return err
	}
	err := run()
	if err != nil && !isMismatch(err) {
		return err
	}
	if horizonErr := e.moveHorizons(e.refresher.TakeAhead()); horizonErr != nil {
		return horizonErr
	}
	return err
}

// moveHorizons notes that the targets hold rows of these tables from reads made until now.
func (e *Engine) moveHorizons(tables map[*router.Table]bool) error {
	if len(tables) == 0 {
		return nil
	}
	heads, err := e.heads()
	if err != nil {
		return err
	}
	for t := range tables {
		e.tables[t].horizon = heads
	}
	return nil
}

// mismatch is a source table that was found with another definition than the stream has for it.
type mismatch struct {
	table *router.Table
	// heads lie past the statement that changed it, if that was logged.
	heads []binlog.Position
	// unexplained counts the times that the stream passed heads without meeting such a statement.
	unexplained int
}

const mostUnexplained = 2

func isMismatch(err error) bool {
	_, fromSource := errors.AsType[*refresh.SourceError](err)
	return fromSource && errors.Is(err, snapshot.ErrSchemaChanged)
}

func (e *Engine) mayRead() bool { return e.mismatch == nil || e.reached(e.mismatch.heads) }

// tolerateMismatch holds source reads back until the stream has passed the schema change that
// failed one. That ends this engine, so a mismatch that keeps coming back was never logged.
func (e *Engine) tolerateMismatch(err error) error {
	if !isMismatch(err) {
		return err
	}
	read, _ := errors.AsType[*refresh.SourceError](err)
	next := &mismatch{table: read.Table}
	if e.mismatch != nil && e.mismatch.table == read.Table {
		next.unexplained = e.mismatch.unexplained + 1
	}
	if next.unexplained == mostUnexplained {
		return fault.Halt(
			fmt.Sprintf("table %s, or one that its rule looks up, was altered or dropped on the source by a statement that is not in the binlog", read.Table.ID),
			"run `binsync recopy` with the name of the table that changed")
	}
	next.heads, err = e.heads()
	e.mismatch = next
	return err
}
