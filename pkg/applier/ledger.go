package applier

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// ledgerTable has a row per job and lane, since lanes that shared a row would wait for each other.
const (
	ledgerTable   = "_binsync_ledger"
	ledgerColumns = `(
  job VARBINARY(255) NOT NULL,
  lane INT NOT NULL,
  job_id VARBINARY(64) NOT NULL,
  target VARBINARY(255) NOT NULL,
  epoch BIGINT UNSIGNED NOT NULL,
  commits BIGINT UNSIGNED NOT NULL,
  live BOOLEAN NOT NULL,
  PRIMARY KEY (job, lane)
) ENGINE=InnoDB`
)

type ledgerRow struct {
	lane           int
	jobID, target  string
	epoch, commits uint64
	live           bool // see Options.Live
}

// absent reports whether err says that binsync's table, or its database, is not there yet.
func absent(err error) bool {
	code := mysqlconn.Code(err)
	return code == protocol.ER_NO_SUCH_TABLE || code == protocol.ER_BAD_DB_ERROR
}

func (a *Applier) readLedger(ctx context.Context, db schema.Querier, t *target, locking string) ([]ledgerRow, error) {
	rows, err := db.QueryContext(ctx,
		"SELECT lane, job_id, target, epoch, commits, live FROM "+t.table(ledgerTable)+" WHERE job = ? ORDER BY lane"+locking, []byte(a.Job))
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var found []ledgerRow
	for rows.Next() {
		var r ledgerRow
		if err := rows.Scan(&r.lane, &r.jobID, &r.target, &r.epoch, &r.commits, &r.live); err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, rows.Err()
}

// Audit compares the targets' ledgers with the saved one, and changes nothing. It returns the
// highest epoch that anyone has used.
func (a *Applier) Audit(ctx context.Context, saved checkpoint.Ledger) (uint64, error) {
	var mu sync.Mutex
	highest := saved.Epoch
	err := a.eachTarget(func(t *target) error {
		rows, err := a.readLedger(ctx, t.server.control, t, "")
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, r := range rows {
			highest = max(highest, r.epoch)
		}
		return a.audit(t, rows, saved)
	})
	return highest, err
}

func (a *Applier) audit(t *target, rows []ledgerRow, saved checkpoint.Ledger) error {
	// A state that has this epoch knows of the cutover, and so of any rollback.
	if slices.ContainsFunc(rows, func(r ledgerRow) bool { return r.live && r.epoch > saved.Epoch }) {
		return fault.Halt(fmt.Sprintf("job %s has cut over and target %s holds the live data, so this state file is out of date or lost", a.Job, t),
			"use the state_dir that made the cutover; if that is gone, no rollback is possible, and `binsync abort` removes binsync's own tables from the targets")
	}
	if saved.Reclaim {
		return nil
	}
	commits := map[int]uint64{}
	for _, r := range rows {
		commits[r.lane] = r.commits
		switch {
		case r.jobID != saved.JobID:
			return fault.Halt(fmt.Sprintf("target %s is written by a job named %s that has another state file", t, a.Job),
				"use that job's state_dir, or give this job another name; if that state is lost, stop its daemon and run `binsync recopy`")
		case r.target != t.Name:
			return fault.Halt(fmt.Sprintf("target %s is the database that this job knows as %s", t, r.target),
				"point each target's url at the database that it had")
		case r.epoch > saved.Epoch:
			return a.superseded(t)
		}
	}
	for lane, want := range saved.Commits[t.Name] {
		if commits[lane] < want {
			return fault.Halt(
				fmt.Sprintf("target %s has lost commits that it acknowledged (lane %d has %d of %d): it was restored, failed over or replaced", t, lane, commits[lane], want),
				"point its url at the server that has them, or run `binsync recopy`")
		}
	}
	return nil
}

func (a *Applier) superseded(t *target) error {
	return fault.Halt(fmt.Sprintf("another daemon has taken job %s over on target %s, so this state file is out of date", a.Job, t),
		"stop this daemon and keep the other; if the other and its state are gone, run `binsync recopy`")
}

// Claim makes this the job's only writer. The new epoch goes to save before any target has it, so
// that a higher one on a target always means another daemon.
func (a *Applier) Claim(ctx context.Context, saved checkpoint.Ledger, save func(checkpoint.Ledger) error) error {
	highest, err := a.Audit(ctx, saved)
	if err != nil {
		return err
	}
	a.jobID, a.epoch = saved.JobID, highest+1
	next := saved
	next.Epoch = a.epoch
	if err := save(next); err != nil {
		return err
	}
	// All writers end before any row is claimed, as one connection serves all targets of a server.
	if err := a.eachTarget(func(t *target) error { return a.endWriters(ctx, t) }); err != nil {
		return err
	}
	return a.eachTarget(func(t *target) error { return a.claim(ctx, t, saved) })
}

// endWriters kills the connections of earlier daemons, with whatever they were running.
func (a *Applier) endWriters(ctx context.Context, t *target) error {
	rows, err := a.readLedger(ctx, t.server.control, t, "")
	if err != nil || len(rows) == 0 {
		return err
	}
	conn, err := t.server.control.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	for _, r := range rows {
		name := lockName(a.Job, t.Database, r.lane)
		var holder sql.NullInt64
		if err := conn.QueryRowContext(ctx, "SELECT IS_USED_LOCK(?)", name).Scan(&holder); err != nil {
			return err
		}
		if !holder.Valid {
			continue
		}
		// The wait below decides. The kill fails if the holder is gone, or another account's.
		_, _ = conn.ExecContext(ctx, fmt.Sprintf("KILL %d", holder.Int64))
		var ended sql.NullBool
		err := conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, ?) AND RELEASE_LOCK(?)", name, int(t.Patience().Seconds()/2), name).Scan(&ended)
		if err != nil {
			return err
		}
		if !ended.Bool {
			return fmt.Errorf("connection %d of an earlier daemon has not ended yet", holder.Int64)
		}
	}
	return nil
}

func (a *Applier) claim(ctx context.Context, t *target, saved checkpoint.Ledger) error {
	if err := t.createOwnTables(ctx); err != nil {
		return err
	}
	tx, err := t.server.control.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	rows, err := a.readLedger(ctx, tx, t, " FOR UPDATE")
	if err != nil {
		return err
	}
	if err := a.audit(t, rows, saved); err != nil {
		return err
	}
	// A higher count than the saved one is adopted: those commits are replayed.
	lanes := len(t.commits)
	if len(rows) > 0 {
		lanes = max(lanes, rows[len(rows)-1].lane+1)
	}
	commits := make([]uint64, lanes)
	for _, r := range rows {
		if r.epoch >= a.epoch {
			return a.superseded(t)
		}
		commits[r.lane] = r.commits
	}
	values := make([]string, len(commits))
	for lane, n := range commits {
		values[lane] = fmt.Sprintf("(X'%x', %d, X'%x', X'%x', %d, %d, %t)", a.Job, lane, a.jobID, t.Name, a.epoch, n, a.Live)
	}
	statement := "REPLACE INTO " + t.table(ledgerTable) + " (job, lane, job_id, target, epoch, commits, live) VALUES " + strings.Join(values, ", ") //nolint:gosec // quoted above
	if _, err := tx.ExecContext(ctx, statement); err != nil {
		return err
	}
	t.commits = make([]atomic.Uint64, len(commits))
	for lane, n := range commits {
		t.commits[lane].Store(n)
	}
	return tx.Commit()
}

func (t *target) createOwnTables(ctx context.Context) error {
	db := t.server.control
	// Asking first keeps a restart from needing DDL, which would wait for other jobs' transactions.
	_, err := db.ExecContext(ctx, "SELECT 1 FROM "+t.table(ledgerTable)+", "+t.table(ownersTable)+" LIMIT 0") //nolint:gosec // quoted names
	if !absent(err) {
		return err
	}
	for _, statement := range []string{
		"CREATE DATABASE IF NOT EXISTS " + schema.Quote(t.Database),
		"CREATE TABLE IF NOT EXISTS " + t.table(ledgerTable) + " " + ledgerColumns,
		"CREATE TABLE IF NOT EXISTS " + t.table(ownersTable) + " " + ownersColumns,
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Ledger returns the counters of all that has been committed. It may be called after Claim.
func (a *Applier) Ledger() checkpoint.Ledger {
	ledger := checkpoint.Ledger{JobID: a.jobID, Epoch: a.epoch, Commits: make(map[string][]uint64, len(a.targets))}
	for _, t := range a.targets {
		commits := make([]uint64, len(t.commits))
		for lane := range commits {
			commits[lane] = t.commits[lane].Load()
		}
		ledger.Commits[t.Name] = commits
	}
	return ledger
}
