package cutover

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

const (
	watchInterval = time.Second
	// ledger is written first in each of binsync's own transactions.
	ledger = "_binsync_ledger"
)

// Guard halts when the fence no longer holds. It runs until then, or until ctx ends.
func (s *Side) Guard(ctx context.Context) error {
	for {
		if err := s.Holds(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

// WatchWrites stands in for the fence where that is the operator's: it follows one source's log and
// halts at a write to an old table that is not binsync's. save gets the positions to go on from.
func WatchWrites(ctx context.Context, cfg *config.Config, source int, l *Layout, from binlog.Position, save func(binlog.Position) error) error {
	endpoint := cfg.Sources[source].Endpoint
	w := &writeWatch{old: map[router.Origin]bool{}}
	for _, t := range flatten(l.Old) {
		if t.Server == endpoint.Name {
			w.old[router.Origin{Name: t.Name}.Folded()] = true
		}
	}
	server, err := binlog.Connect(ctx, endpoint)
	if err != nil {
		return err
	}
	defer server.Close()
	wake := make(chan struct{}, 1)
	log, err := server.Follow(ctx, binlog.Options{
		From: from, Wake: wake, SpoolDir: filepath.Join(cfg.SpoolDir(), "watch"), Memory: 1,
		Wants: func(name schema.Name) bool { return name.Table == ledger || w.isOld(name) },
	})
	if err != nil {
		return err
	}
	defer log.Close()
	for savedAt := time.Now(); ctx.Err() == nil; {
		w.own = false
		moved, err := log.Next(w)
		if err != nil {
			return err
		}
		if w.stray != nil || moved && time.Since(savedAt) > watchInterval {
			position := log.Position()
			if err := save(position); err != nil {
				return err
			}
			log.Saved(position)
			savedAt = time.Now()
		}
		if w.stray != nil {
			return fault.Halt(fmt.Sprintf("table %s on %s was written to after the switch, before position %s; the targets lack that write", w.stray, endpoint, log.Position()),
				"stop what still writes there, make that change on the targets, then run `binsync resume`")
		}
		if !moved {
			select {
			case <-wake:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// writeWatch is a binlog.Handler that decodes nothing.
type writeWatch struct {
	old   map[router.Origin]bool
	own   bool // the transaction at hand
	stray *schema.Name
}

func (w *writeWatch) isOld(name schema.Name) bool { return w.old[router.Origin{Name: name}.Folded()] }

func (w *writeWatch) Table(name schema.Name) *schema.Table {
	if w.own = w.own || name.Table == ledger; !w.own && w.isOld(name) {
		w.stray = new(name)
	}
	return nil
}

func (w *writeWatch) Change(*binlog.Change) error { return nil }

func (w *writeWatch) Statement(s *binlog.Statement) error {
	if scanned, err := scan(s); err == nil && scanned.Verb == sqlscan.DML {
		for _, name := range scanned.Writes {
			w.Table(name)
		}
	}
	return nil
}
