package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// drift makes random valid statements for a table t (sharded by k), its cascading child c and its looked-up child l.
type drift struct {
	*rand.Rand
	source *rig.DB
	names  int
}

func (d *drift) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d *drift) name() string {
	d.names++
	return fmt.Sprint("x", d.names)
}

// extras lists the columns or indexes that earlier statements added.
func (d *drift) extras(table, view, field string) []string {
	return d.source.Rows(fmt.Sprintf("SELECT DISTINCT %[2]s FROM information_schema.%[1]s WHERE table_schema = DATABASE() AND table_name = ? AND %[2]s LIKE 'x%%' ORDER BY 1", view, field), table)
}

func (d *drift) columnType() string {
	return d.pick("INT", "BIGINT UNSIGNED NOT NULL DEFAULT 7", "TINYINT NOT NULL", "VARCHAR(12) CHARSET latin1 DEFAULT '1'",
		"VARCHAR(40) CHARSET utf8mb4", "DECIMAL(12,2) DEFAULT 1.25", "DOUBLE", "CHAR(3) NOT NULL DEFAULT '5'")
}

func (d *drift) change() string {
	table := d.pick("t", "t", "c", "l")
	columns, indexes := d.extras(table, "columns", "column_name"), d.extras(table, "statistics", "index_name")
	alter := "ALTER TABLE " + table + " "
	changes := []string{
		alter + "ADD " + d.name() + " " + d.columnType() + d.pick("", " FIRST", " AFTER id"),
		alter + "ADD " + d.name() + " " + d.columnType() + ", ADD " + d.name() + " INT",
	}
	if len(columns) > 0 {
		a, b := d.pick(columns...), d.pick(columns...)
		changes = append(changes,
			alter+"DROP "+a,
			alter+"DROP "+a+", ADD "+a+" "+d.columnType(),
			alter+"MODIFY "+a+" "+d.columnType()+d.pick("", " FIRST"),
			alter+"CHANGE "+a+" "+d.name()+" "+d.columnType(),
			"CREATE "+d.pick("", "UNIQUE ")+"INDEX "+d.name()+" ON "+table+" ("+a+", id)",
			alter+"CONVERT TO CHARACTER SET "+d.pick("latin1", "utf8mb4"),
			d.pick("TRUNCATE l", "RENAME TABLE l TO away, away TO l",
				"CREATE TABLE _l_new LIKE l; INSERT INTO _l_new SELECT * FROM l WHERE id % 7; RENAME TABLE l TO _l_old, _l_new TO l; DROP TABLE _l_old"),
		)
		if a != b {
			changes = append(changes, alter+"CHANGE "+a+" "+b+" "+d.columnType()+", CHANGE "+b+" "+a+" "+d.columnType())
		}
	}
	if len(indexes) > 0 {
		changes = append(changes, alter+"DROP INDEX "+d.pick(indexes...))
	}
	return d.pick(changes...)
}

func (d *drift) writes() string {
	var statements []string
	for _, table := range []string{"t", "c", "l"} {
		for _, column := range d.extras(table, "columns", "column_name") {
			statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = %d WHERE id %% 23 = %d", table, column, d.IntN(1000), d.IntN(23)))
		}
	}
	for range 8 {
		statements = append(statements, fmt.Sprintf(d.pick(
			"INSERT IGNORE INTO t (id, k) VALUES (%d, %d)", "UPDATE t SET k = %d WHERE id = %d", "UPDATE IGNORE t SET id = %d WHERE id = %d",
			"DELETE FROM t WHERE id IN (%d, %d)", "INSERT IGNORE INTO c (id, tid) VALUES (%d, %d)", "REPLACE INTO l (id, tid) VALUES (%d, %d)",
		), d.IntN(400), d.IntN(400)))
	}
	d.Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	return strings.Join(statements, "; ")
}

func TestRandomDDLWritesAndCrashes(t *testing.T) {
	t.Parallel()
	for i, pair := range rig.Pairs() {
		if !rig.Full() && (pair.Source == "8.0" || pair.Source == "9.6") {
			continue // their DDL is that of 8.4
		}
		for seed := range uint64(rig.Scaled(1, 10)) {
			t.Run(fmt.Sprint(pair, "/", seed), func(t *testing.T) {
				t.Parallel()
				pair := pair
				pair.NoGTID = seed%2 == 1
				runDrift(t, pair, rand.New(rand.NewPCG(seed, uint64(i))))
			})
		}
	}
}

func runDrift(t *testing.T, pair rig.Pair, r *rand.Rand) {
	j := rig.New(t, rig.Options{Pair: pair, Shards: 4})
	j.Tables = `
		- {name: t, shard: {column: k, function: mod}}
		- {name: c, shard: {column: id, function: mod}}
		- {name: l, parent: {table: t, column: tid, references: id}}`
	j.Tuning["chunk_rows"], j.Tuning["round"] = "40", "20ms"
	j.Source.Exec(fmt.Sprintf(`CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL); CREATE TABLE l (id INT PRIMARY KEY, tid INT NOT NULL, KEY (tid));
		CREATE TABLE c (id INT PRIMARY KEY, tid INT, FOREIGN KEY (tid) REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE);
		INSERT INTO t SELECT n, n * 7 %% 11 FROM %s; INSERT INTO c SELECT id, 301 - id FROM t; INSERT INTO l SELECT * FROM c`, rig.Sequence(300)))
	d := &drift{Rand: r, source: j.Source}
	compare := func() {
		sameTable(t, j, "t", rig.Mod("k"))
		sameTable(t, j, "c", rig.Mod("id"))
		sameTable(t, j, "l", "IFNULL((SELECT k FROM t WHERE t.id = l.tid), 0) % 4")
	}
	var history []string
	defer func() {
		if t.Failed() {
			t.Log(strings.Join(history, "\n"))
		}
	}()
	daemon := j.Start()
	points := []string{"before-ddl-dn1", "after-ddl-dn2", "before-checkpoint", "after-checkpoint", "after-commit", "window-written"}
	for round := range rig.Scaled(4, 10) {
		// Wherever the daemon is held, it dies there once the source is a few changes ahead.
		holds := []rig.Hold{j.Hold(d.pick(points[:2]...)), j.Hold(d.pick(points...))}
		for range 4 {
			history = append(history, d.change())
			// MariaDB refuses to drop a column of some indexes. What a source refuses, it does not log.
			if _, err := j.Source.Pool.ExecContext(t.Context(), "SET sql_mode = ''; "+history[len(history)-1]); err != nil {
				if code := mysqlconn.Code(err); code != mysql.ER_KEY_COLUMN_DOES_NOT_EXITS && code != mysql.ER_WRONG_SUB_KEY {
					t.Fatal(err)
				}
			}
			j.Source.Exec("SET sql_mode = ''; " + d.writes())
		}
		j.Source.Exec("ALTER TABLE c COMMENT '" + d.name() + "'") // so that every point is reached
		rig.Eventually(t, "a pause point or a halt", func() bool { return slices.ContainsFunc(holds, rig.Hold.IsReached) || j.Status().Halt != nil })
		daemon.Kill()
		for _, hold := range holds {
			hold.Release()
		}
		daemon = j.Start()
		if round%2 == 1 {
			j.Wait()
			if compare(); t.Failed() {
				return
			}
		}
	}
}
