package replica

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/snapshot"
)

const pollInterval = 25 * time.Millisecond

// Reader reads rows from a replica. It connects on first use.
type Reader struct {
	*snapshot.Reader
	name    string
	db      *sql.DB
	waiting atomic.Pointer[string]
}

// NewReader returns a reader of the replica at endpoint.
func NewReader(endpoint mysqlconn.Endpoint) *Reader {
	return &Reader{Reader: snapshot.NewReader(endpoint), name: endpoint.Name, db: endpoint.Open()}
}

// Await blocks until a read sees all that the source had at head. It waits out a replica that is
// down, and fails only with ctx's error.
func (r *Reader) Await(ctx context.Context, head binlog.Position) error {
	defer r.waiting.Store(nil)
	for {
		done, err := reached(ctx, r.db, head)
		if done && err == nil {
			return nil
		}
		reason := fmt.Sprintf("replica %s to reach the position that is applied", r.name)
		if err != nil {
			reason += fmt.Sprintf(" (%v)", err)
		}
		r.waiting.Store(&reason)
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// WaitingFor says what Await is blocked on, or "".
func (r *Reader) WaitingFor() string {
	if reason := r.waiting.Load(); reason != nil {
		return *reason
	}
	return ""
}

// Close ends the reader's connections.
func (r *Reader) Close() {
	r.Reader.Close()
	_ = r.db.Close()
}
