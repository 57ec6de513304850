package applier

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/rowsql"
)

// errFenced is transient because only the next Claim can tell its causes apart.
var errFenced = errors.New("the ledger row is not as this daemon left it: another daemon has taken the job over, or the target lost commits")

// lanes is a pool of connections, each with its own ledger row in every target of the server.
type lanes struct {
	db   *sql.DB
	all  []*lane
	free chan *lane
}

type lane struct {
	applier *Applier
	server  *server
	db      *sql.DB
	number  int
	conn    *sql.Conn // nil until needed
	connID  int64
	writer  *rowsql.Writer
	usedAt  time.Time
}

func newLanes(a *Applier, s *server, db *sql.DB, first, count int) *lanes {
	db.SetMaxIdleConns(0) // a lane's session settings and lock end with it
	pool := &lanes{db: db, free: make(chan *lane, count)}
	for i := range count {
		l := &lane{applier: a, server: s, db: db, number: first + i}
		pool.all = append(pool.all, l)
		pool.free <- l
	}
	return pool
}

// use runs work on a connected lane. A lane that failed is hung up, which rolls it back.
func (p *lanes) use(ctx context.Context, work func(*lane) error) error {
	var l *lane
	select {
	case l = <-p.free:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { p.free <- l }()
	if time.Since(l.usedAt) > l.idleTimeout()/2 {
		l.hangUp()
	}
	err := l.connect(ctx)
	if err == nil {
		err = work(l)
	}
	if err != nil {
		l.hangUp()
	}
	l.usedAt = time.Now()
	return err
}

func (p *lanes) close() {
	for _, l := range p.all {
		l.hangUp()
	}
	_ = p.db.Close()
}

// idleTimeout is how long the server keeps the locks of a daemon that froze in a transaction.
func (l *lane) idleTimeout() time.Duration { return max(10*time.Second, l.server.endpoint.Patience()) }

// lockName is held by a lane's connection, so that a successor can find and end it.
func lockName(job, database string, lane int) string {
	sum := sha256.Sum256([]byte(job + "\x00" + database))
	return fmt.Sprintf("binsync:%x:%d", sum[:12], lane)
}

func (l *lane) connect(ctx context.Context) (err error) {
	if l.conn != nil {
		return nil
	}
	if l.conn, err = l.db.Conn(ctx); err != nil {
		return err
	}
	// Lock waits end before the connection would count as dead, so that the error says why.
	lockWait := max(1, int(l.server.endpoint.Patience().Seconds()/2))
	setup := []string{fmt.Sprintf("SET autocommit=0, completion_type=0, foreign_key_checks=0, wait_timeout=%d, innodb_lock_wait_timeout=%d",
		int(l.idleTimeout().Seconds()), lockWait)}
	if l.number >= definingLanes {
		setup = append(setup, rowsql.WriteSession, fmt.Sprintf("SET lock_wait_timeout=%d", lockWait))
		l.writer = rowsql.NewWriter(l.conn, l.server.info)
	}
	if !l.server.statementLog {
		setup = append(setup, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED") // no gap locks between lanes
	}
	for _, statement := range setup {
		if _, err := l.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	var locked sql.NullBool
	name := lockName(l.applier.Job, l.server.endpoint.Database, l.number)
	// The wait covers this lane's previous connection, which the server may still be ending.
	query := fmt.Sprintf("SELECT GET_LOCK('%s', %d), CONNECTION_ID()", name, min(5, lockWait))
	if err := l.conn.QueryRowContext(ctx, query).Scan(&locked, &l.connID); err != nil {
		return err
	}
	if !locked.Bool {
		return fmt.Errorf("another connection holds the job's lock %s", name)
	}
	return nil
}

func (l *lane) hangUp() {
	if l.conn != nil {
		_ = l.conn.Close()
		l.conn, l.writer = nil, nil
	}
}

// transact commits work on t, if the lane's ledger row there is still this daemon's.
func (l *lane) transact(ctx context.Context, t *target, work func() error) error {
	commits := &t.commits[l.number]
	result, err := l.conn.ExecContext(ctx, fmt.Sprintf(
		"UPDATE %s SET commits=commits+1 WHERE job=X'%x' AND lane=%d AND epoch=%d AND commits=%d",
		t.table(ledgerTable), l.applier.Job, l.number, l.applier.epoch, commits.Load()))
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n != 1 {
		return errFenced
	}
	if err := work(); err != nil {
		return err
	}
	pausepoint.At("before-commit")
	if _, err := l.conn.ExecContext(ctx, "COMMIT"); err != nil {
		return err
	}
	commits.Add(1)
	t.counters.Commits.Add(1)
	pausepoint.At("after-commit")
	return nil
}
