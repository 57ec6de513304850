package cutover

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// Side is a job's tables on its sources, or on its targets. It serves one goroutine.
type Side struct {
	layout *Layout
	tables map[string][]Table
	hosts  []*host
	byName map[string]*host
}

// host is the part of a side that one account on one server reaches.
type host struct {
	mysqlconn.Endpoint
	db     *sql.DB
	tables []schema.Name

	// ddl holds the lock, by which a successor finds it and ends whatever it has queued.
	ddl     *sql.Conn
	ddlPool *sql.DB
	lock    string
}

// OldSide returns the tables on the sources. It connects on first use.
func (l *Layout) OldSide(cfg *config.Config) (*Side, error) {
	return l.side(cfg.Name, cfg.Sources, l.Old)
}

// NewSide returns the tables on the targets. It connects on first use.
func (l *Layout) NewSide(cfg *config.Config) (*Side, error) {
	return l.side(cfg.Name, cfg.Targets, l.New)
}

func (l *Layout) side(job string, servers []config.Server, tables map[string][]Table) (*Side, error) {
	s := &Side{layout: l, tables: tables, byName: map[string]*host{}}
	byAccount := map[mysqlconn.Account]*host{}
	for _, t := range flatten(tables) {
		i := slices.IndexFunc(servers, func(server config.Server) bool { return server.Name == t.Server })
		if i < 0 {
			s.Close()
			return nil, fault.Halt("the cutover began with a server named "+t.Server+", which the config no longer has", "restore it in the config")
		}
		endpoint := servers[i].Endpoint
		h := byAccount[endpoint.Account()]
		if h == nil {
			sum := sha256.Sum256([]byte(job + "\x00" + t.String()))
			h = &host{Endpoint: endpoint, db: endpoint.Open(), ddlPool: endpoint.Open(), lock: fmt.Sprintf("binsync:fence:%x", sum[:12])}
			h.ddlPool.SetMaxIdleConns(0)
			byAccount[endpoint.Account()], s.hosts = h, append(s.hosts, h)
		}
		h.tables, s.byName[t.Server] = append(h.tables, t.Name), h
	}
	return s, nil
}

// Close ends the connections.
func (s *Side) Close() {
	for _, h := range s.hosts {
		h.hangUp()
		_ = h.ddlPool.Close()
		_ = h.db.Close()
	}
}

// Connect opens the connections ahead of their use.
func (s *Side) Connect(ctx context.Context) error {
	return s.each(func(h *host) error {
		if err := h.db.PingContext(ctx); err != nil {
			return err
		}
		return h.connect(ctx)
	})
}

// each works on all hosts at once, and waits for all of them.
func (s *Side) each(work func(*host) error) error {
	errs := make([]error, len(s.hosts))
	var running sync.WaitGroup
	for i, h := range s.hosts {
		running.Go(func() { errs[i] = h.Explain(work(h)) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// connect takes the lock. A statement that waits for a table still runs after its client has gone,
// so nothing that is read of the tables' names holds until the previous holder has ended.
func (h *host) connect(ctx context.Context) (err error) {
	if h.ddl != nil && h.ddl.PingContext(ctx) == nil {
		return nil
	}
	h.hangUp()
	if h.ddl, err = h.ddlPool.Conn(ctx); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			h.hangUp()
		}
	}()
	// All traffic queues behind a waiting statement, so it must give up soon. Counters are not read from a cache.
	if _, err := h.ddl.ExecContext(ctx, "SET lock_wait_timeout = 1 /*!80003 , information_schema_stats_expiry = 0 */"); err != nil {
		return err
	}
	var holder sql.NullInt64
	if err := h.ddl.QueryRowContext(ctx, "SELECT IS_USED_LOCK(?)", h.lock).Scan(&holder); err != nil {
		return err
	}
	if holder.Valid {
		_, _ = h.ddl.ExecContext(ctx, fmt.Sprintf("KILL %d", holder.Int64)) // it may be gone; the wait decides
	}
	var locked sql.NullBool
	if err := h.ddl.QueryRowContext(ctx, "SELECT GET_LOCK(?, 1)", h.lock).Scan(&locked); err != nil {
		return err
	}
	if !locked.Bool {
		return fmt.Errorf("connection %d, which may still rename the tables, has not ended yet", holder.Int64)
	}
	return nil
}

func (h *host) hangUp() {
	if h.ddl != nil {
		_ = h.ddl.Close()
		h.ddl = nil
	}
}

// define runs statements on the connection that holds the lock.
func (h *host) define(ctx context.Context, statements ...string) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := h.ddl.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) databases() []string {
	var databases []string
	for _, name := range h.tables {
		if !slices.Contains(databases, name.DB) {
			databases = append(databases, name.DB)
		}
	}
	return databases
}

// query runs a query, whose only argument is a database, for each of the host's. Every row it
// returns starts with that database.
func (h *host) query(ctx context.Context, query string) ([][]string, error) {
	var all [][]string
	for _, database := range h.databases() {
		rows, err := mysqlconn.Strings(ctx, h.db, query, database)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			all = append(all, append([]string{database}, row...))
		}
	}
	return all, nil
}
