// Package snapshot reads rows, from a source or a target, with plain SELECTs.
package snapshot

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
)

// ErrSchemaChanged means that a table is gone or no longer has the definition that it was read with.
var ErrSchemaChanged = errors.New("the table's definition has changed")

// readSession overrides global settings under which a read would see uncommitted rows, or would
// sort long keys by their first bytes only.
var readSession = []string{
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	"SET max_sort_length=16384, sort_buffer_size=33554432",
}

// errIdleTimeout is MySQL 8's last word on a connection that it closes for being idle.
const errIdleTimeout = 4031

// Reader reads from one server. It is safe for concurrent use.
type Reader struct {
	endpoint mysqlconn.Endpoint
	db       *sql.DB // for definitions

	collations atomic.Pointer[schema.Collations]

	mu     sync.Mutex
	idle   []*conn
	closed bool
	shapes map[schema.Name]knownShape
}

// conn is a connection with the memory that its reads reuse.
type conn struct {
	*mysqlconn.Raw
	sql []byte
}

// NewReader returns a Reader that connects on first use.
func NewReader(endpoint mysqlconn.Endpoint) *Reader {
	return &Reader{endpoint: endpoint, db: endpoint.Open(), shapes: map[schema.Name]knownShape{}}
}

// Close closes the idle connections, and each busy one when its read ends.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		c.Close()
	}
	r.idle, r.closed = nil, true
	_ = r.db.Close()
}

// Read replaces the contents of into with the rows that q asks for.
func (r *Reader) Read(ctx context.Context, q Query, into *Rows) error {
	err := r.with(ctx, q.Table, func(c *conn) error { return c.read(ctx, &q, into) })
	if err == nil && len(into.Rows) > 0 && documentColumns(q.Def) != nil {
		err = r.with(ctx, q.Table, func(c *conn) error { return c.typeDocuments(ctx, &q, into) })
	}
	// A column that has changed its type can also make the statement or a value invalid.
	if _, halts := fault.As(err); q.CheckShape && (err == nil || halts || mysqlconn.Code(err) != 0) {
		err = cmp.Or(r.with(ctx, q.Table, func(c *conn) error { return r.checkShapes(ctx, c, &q) }), err)
	}
	if err != nil {
		into.reset()
	}
	return err
}

// Bound returns a table's last key in key order, or nil if the table is empty.
func (r *Reader) Bound(ctx context.Context, name schema.Name, def *schema.Table) (bound schema.Key, err error) {
	err = r.with(ctx, name, func(c *conn) (err error) {
		c.sql = appendKeyedFrom(appendKeyList(c.sql[:0], def), name, def)
		c.sql = append(rowsql.AppendOrder(c.sql, mainAlias, def, true), " LIMIT 1"...)
		bound, err = c.readKey(ctx, def)
		return err
	})
	return bound, err
}

// with runs read on a connection. The server may have closed one that was idle, which shows only
// when it is used, so a read that fails that way is repeated on a new one.
func (r *Reader) with(ctx context.Context, table schema.Name, read func(*conn) error) error {
	if c := r.takeIdle(); c != nil {
		err := read(c)
		if mysqlconn.Code(err) == errIdleTimeout {
			c.Close()
		}
		if stale := err != nil && c.Broken() && ctx.Err() == nil; !stale {
			r.release(c)
			return r.explain(table, err)
		}
		c.Close()
	}
	c, err := r.dial(ctx)
	if err != nil {
		return r.endpoint.Explain(err)
	}
	defer r.release(c)
	return r.explain(table, read(c))
}

func (r *Reader) explain(table schema.Name, err error) error {
	switch mysqlconn.Code(err) {
	case protocol.ER_NO_SUCH_TABLE, protocol.ER_BAD_DB_ERROR, protocol.ER_BAD_FIELD_ERROR,
		protocol.ER_KEY_DOES_NOT_EXITS, protocol.ER_TABLE_DEF_CHANGED:
		err = fmt.Errorf("%w: %w", ErrSchemaChanged, err)
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, errUnreadable) || mysqlconn.Code(err) == protocol.ER_DATA_OUT_OF_RANGE {
		return fault.Halt(fmt.Sprintf("%s: %s holds a damaged value: %v", r.endpoint, table, err),
			"overwrite that value, such as an infinite FLOAT, with a valid one, then run `binsync resume`")
	}
	return r.endpoint.Explain(fmt.Errorf("reading %s: %w", table, err))
}

func (r *Reader) dial(ctx context.Context) (*conn, error) {
	raw, err := r.endpoint.DialRaw(ctx)
	if err != nil {
		return nil, err
	}
	c := &conn{Raw: raw}
	for _, statement := range readSession {
		if err := c.Query(ctx, []byte(statement), nil); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (r *Reader) takeIdle() *conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return nil
	}
	c := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return c
}

func (r *Reader) release(c *conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.Broken() || r.closed {
		c.Close()
		return
	}
	r.idle = append(r.idle, c)
}
