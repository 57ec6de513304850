package applier

import (
	"context"
	"database/sql"

	"github.com/binsync/binsync/pkg/schema"
)

// ownersTable records which job writes each table, so that binsync empties or drops only what it
// filled itself, even after its state file is lost.
const (
	ownersTable   = "_binsync_tables"
	ownersColumns = `(
  name VARBINARY(255) NOT NULL PRIMARY KEY,
  job VARBINARY(255) NOT NULL,
  source_table VARBINARY(512) NOT NULL,
  created BOOLEAN NOT NULL
) ENGINE=InnoDB`
)

type owner struct {
	job, sourceTable string
	created          bool // by binsync, and not by the operator
}

func readOwners(ctx context.Context, db schema.Querier, database string) (map[string]owner, error) {
	owners := map[string]owner{}
	rows, err := db.QueryContext(ctx, "SELECT name, job, source_table, created FROM "+schema.Name{DB: database, Table: ownersTable}.SQL())
	if absent(err) {
		return owners, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var name string
		var o owner
		if err := rows.Scan(&name, &o.job, &o.sourceTable, &o.created); err != nil {
			return nil, err
		}
		owners[name] = o
	}
	return owners, rows.Err()
}

// Owned returns the name of the job that writes each table of a target database.
func Owned(ctx context.Context, db *sql.DB, database string) (map[string]string, error) {
	owners, err := readOwners(ctx, db, database)
	jobs := make(map[string]string, len(owners))
	for name, o := range owners {
		jobs[name] = o.job
	}
	return jobs, err
}

// Owners is the job's entries among the owners of one target's tables, during Define.
type Owners struct {
	job    string
	target *target
	conn   *sql.Conn
}

// Owners returns the job's entries on a target, by way of a connection that Define gave.
func (a *Applier) Owners(target int, conn *sql.Conn) Owners {
	return Owners{a.Job, a.targets[target], conn}
}

// Has reports whether the job writes a table, and whether binsync created it.
func (o Owners) Has(ctx context.Context, table string) (owned, created bool, err error) {
	owners, err := readOwners(ctx, o.conn, o.target.Database)
	return owners[table].job == o.job, owners[table].created, err
}

// HandOver makes the given tables, and no others, those that receive the source table to, which was called from.
func (o Owners) HandOver(ctx context.Context, from, to string, tables []string) error {
	owners, err := readOwners(ctx, o.conn, o.target.Database)
	if err != nil {
		return err
	}
	list, allCreated := o.target.table(ownersTable), true
	for name, entry := range owners {
		if entry.job != o.job || entry.sourceTable != from && entry.sourceTable != to {
			continue
		}
		allCreated = allCreated && entry.created
		if _, err := o.conn.ExecContext(ctx, "DELETE FROM "+list+" WHERE name = ?", []byte(name)); err != nil {
			return err
		}
	}
	for _, name := range tables {
		if err := o.target.own(ctx, o.conn, name, owner{o.job, to, allCreated || owners[name].created}); err != nil {
			return err
		}
	}
	_, err = o.conn.ExecContext(ctx, "COMMIT")
	return err
}

func (t *target) own(ctx context.Context, conn *sql.Conn, table string, o owner) error {
	_, err := conn.ExecContext(ctx, "INSERT INTO "+t.table(ownersTable)+" (name, job, source_table, created) VALUES (?, ?, ?, ?)",
		[]byte(table), []byte(o.job), []byte(o.sourceTable), o.created)
	return err
}

// Release ends the job's writers and removes it from binsync's own tables, which it drops unless
// another job is in them. The copied rows stay.
func (a *Applier) Release(ctx context.Context) error {
	if err := a.eachTarget(func(t *target) error { return a.endWriters(ctx, t) }); err != nil {
		return err
	}
	return a.eachTarget(func(t *target) error {
		db := t.server.control
		for _, table := range []string{ownersTable, ledgerTable} {
			if _, err := db.ExecContext(ctx, "DELETE FROM "+t.table(table)+" WHERE job = ?", []byte(a.Job)); err != nil && !absent(err) { //nolint:gosec // a quoted name
				return err
			}
		}
		var shared bool
		err := db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.table(ledgerTable)+")").Scan(&shared)
		if absent(err) {
			return nil
		}
		if err != nil || shared {
			return err
		}
		_, err = db.ExecContext(ctx, "DROP TABLE IF EXISTS "+t.table(ownersTable)+", "+t.table(ledgerTable))
		return err
	})
}
