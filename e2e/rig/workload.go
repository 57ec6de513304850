package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Sequence is a derived table with one column, n, that counts from 1 to count.
func Sequence(count int) string {
	const digits = "(SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4" +
		" UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	sum, tables := "1", []string{}
	for unit := 1; unit < count || unit == 1; unit *= 10 {
		sum += fmt.Sprintf(" + %d * d%[1]d.d", unit)
		tables = append(tables, fmt.Sprintf("%s d%d", digits, unit))
	}
	return fmt.Sprintf("(SELECT %s AS n FROM %s WHERE %[1]s <= %[3]d ORDER BY n LIMIT %[3]d) AS sequence", sum, strings.Join(tables, ", "), count)
}

// Sbtest creates and fills a table shaped like sysbench's, with a unique key added. Tests shard it by k.
func (d *DB) Sbtest(table string, rows int) {
	d.t.Helper()
	d.Exec(fmt.Sprintf(`
		CREATE TABLE %[1]s (
			id INT PRIMARY KEY, k INT NOT NULL, c CHAR(120) NOT NULL, pad CHAR(60) NOT NULL, u INT, KEY (k), UNIQUE KEY (u));
		INSERT INTO %[1]s SELECT n, CRC32(n) %% 1000, SHA2(n, 256), LEFT(SHA2(-n, 256), 59), n FROM %[2]s`,
		table, Sequence(rows)))
}

// Mix makes the statements of one transaction.
type Mix func(*rand.Rand) string

// SbtestMix inserts, updates and deletes in Sbtest tables, changes shard and primary keys, and hands unique
// values from row to row. Its ids reach a tenth beyond rows.
func SbtestMix(rows int, tables ...string) Mix {
	return func(r *rand.Rand) string {
		statements := make([]string, 1+r.IntN(4))
		for i := range statements {
			table, id, other := tables[r.IntN(len(tables))], r.IntN(rows*11/10), r.IntN(rows*11/10)
			forms := []string{
				"INSERT IGNORE INTO %[1]s VALUES (%[2]d, %[3]d, 'new %[4]d', 'pad', NULL)",
				"REPLACE INTO %[1]s VALUES (%[2]d, %[3]d, 'replaced %[4]d', 'pad', NULL)",
				"UPDATE %[1]s SET c = 'changed %[4]d' WHERE id = %[2]d",
				"UPDATE %[1]s SET k = k + 1 WHERE id BETWEEN %[2]d AND %[2]d + 5",
				"UPDATE IGNORE %[1]s SET id = %[3]d WHERE id = %[2]d",
				"UPDATE %[1]s SET u = NULL WHERE u = %[3]d; UPDATE %[1]s SET u = %[3]d WHERE id = %[2]d",
				"DELETE FROM %[1]s WHERE id = %[2]d",
			}
			statements[i] = fmt.Sprintf(forms[r.IntN(len(forms))], table, id, other, r.Uint32())
		}
		return strings.Join(statements, "; ")
	}
}

// Workload is an application that writes until Stop. It rides out deadlocks and a server that is down.
type Workload struct {
	db      *DB
	commits atomic.Int64
	stopped atomic.Bool
	running sync.WaitGroup
}

// Write starts a workload of up to 200 transactions a second for each seed.
func (d *DB) Write(mix Mix, seeds ...uint64) *Workload {
	w := &Workload{db: d}
	for _, seed := range seeds {
		w.running.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for !w.stopped.Load() {
				if err := w.runSession(mix, r); isMistake(err) {
					d.t.Errorf("workload on %s: %v", d.Name, err)
					return
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	d.t.Cleanup(w.Stop)
	return w
}

func (w *Workload) runSession(mix Mix, r *rand.Rand) error {
	conn, err := w.db.Pool.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	for !w.stopped.Load() {
		if _, err := conn.ExecContext(context.Background(), "BEGIN; "+mix(r)+"; COMMIT"); err != nil {
			return err
		}
		w.commits.Add(1)
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}

// isMistake tells an error in the test's own SQL (classes 21, 22 and 42) from those that an application retries.
func isMistake(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return false
	}
	class := string(refusal.SQLState[:2])
	return class == "21" || class == "22" || class == "42"
}

// Await waits for n more commits.
func (w *Workload) Await(n int) {
	w.db.t.Helper()
	goal := w.commits.Load() + int64(n)
	Eventually(w.db.t, "the workload to commit", func() bool { return w.commits.Load() >= goal })
}

// Commits counts the transactions so far.
func (w *Workload) Commits() int { return int(w.commits.Load()) }

// Stop returns once the last transaction has ended.
func (w *Workload) Stop() {
	w.stopped.Store(true)
	w.running.Wait()
}
