package engine

import (
	"context"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/window"
)

// Source is one server that rows come from. It is safe for concurrent use.
type Source interface {
	refresh.Reader
	// Bound returns a table's greatest key, or nil if it is empty.
	Bound(ctx context.Context, name schema.Name, def *schema.Table) (schema.Key, error)
	// Head returns a position that covers every commit that could be read before the call.
	Head(ctx context.Context) (binlog.Position, error)
	// Follow opens the log.
	Follow(ctx context.Context, o binlog.Options) (Log, error)
}

// Replica serves the copy's chunks instead of a source.
type Replica interface {
	refresh.Reader
	// Await blocks until a read there sees all that the source had at head, or ctx ends.
	Await(ctx context.Context, head binlog.Position) error
}

// Log is a source's committed transactions, in order. binlog.Stream documents each method.
type Log interface {
	Next(binlog.Handler) (bool, error)
	Position() binlog.Position
	Reached(binlog.Position) bool
	Within(binlog.Position) bool
	AwaitVisible(context.Context) error
	CommitTime() time.Time
	Saved(binlog.Position)
	Close()
}

// Targets makes every write. It is safe for concurrent use. After an error, any part of a call's
// work may have been committed.
type Targets interface {
	// Apply commits a window: each table's deletes before its upserts. An upsert evicts the rows
	// that it collides with.
	Apply(context.Context, []window.Batch) error
	// Load commits a chunk's rows, likewise evicting.
	Load(context.Context, []window.Batch) error
	// BuildIndexes adds the secondary indexes that a table's nodes lack, beside other writes.
	BuildIndexes(context.Context, *router.Table) error
	// Ledger returns counters that cover every call that has returned.
	Ledger() checkpoint.Ledger
}

// Store saves progress atomically and durably. It keeps no reference to it.
type Store interface {
	Save(*checkpoint.Progress) error
}

// Throttle paces bulk work.
type Throttle interface {
	// Wait accounts for work just done and blocks until more is allowed, or ctx ends.
	Wait(ctx context.Context, rows, bytes int) error
	// Portion returns the most rows of that size, 0 if unknown, that one piece of work should have.
	Portion(rowBytes int) int
}
