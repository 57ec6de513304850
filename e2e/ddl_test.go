package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

const (
	tByID             = "- {name: t, shard: {column: id, function: mod}}"
	foreignKeyParents = "SELECT referenced_table_name FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()"
	// copiedAgain is logged for each table that a schema change makes binsync copy again.
	copiedAgain = "copying a table again"
)

// definition describes a table by information_schema, in terms that do not depend on the server's version.
func definition(db *rig.DB, table string) []string {
	const where = " WHERE table_schema = DATABASE() AND table_name = ?"
	return slices.Concat(
		db.Rows(`SELECT column_name, data_type, character_maximum_length, numeric_scale, column_type LIKE '%unsigned%', is_nullable,
			REPLACE(collation_name, 'utf8_', 'utf8mb3_'), column_comment, column_default IS NULL OR column_default = 'NULL'
			FROM information_schema.columns`+where+" ORDER BY ordinal_position", table),
		db.Rows("SELECT index_name, non_unique, column_name, sub_part FROM information_schema.statistics"+where+" ORDER BY 1, seq_in_index", table),
		db.Rows("SELECT partition_name, partition_method FROM information_schema.partitions"+where+" ORDER BY partition_ordinal_position", table),
	)
}

// sameTable requires the source's rows and its definition on every target.
func sameTable(t *testing.T, j *rig.Job, table string, place rig.Place) {
	t.Helper()
	j.Same(table, place)
	want := definition(j.Source, table)
	for _, target := range j.Targets {
		if got := definition(target, table); !slices.Equal(got, want) {
			t.Errorf("%s on %s is\n%s\nand on the source\n%s", table, target.Name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func neverCopiedAgain(t *testing.T, p *rig.Process) {
	t.Helper()
	if strings.Contains(p.Stderr(), copiedAgain) {
		t.Errorf("a table was copied again:\n%s", p.Stderr())
	}
}

func TestDDLIsCarriedInPlace(t *testing.T) {
	t.Parallel()
	for _, pair := range rig.Pairs() {
		t.Run(pair.String(), func(t *testing.T) {
			t.Parallel()
			j := rig.New(t, rig.Options{Pair: pair})
			j.Tables = tByID
			j.Source.Exec(`CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(9), e ENUM('x'), KEY by_a (a, s)) CHARSET latin1;
				INSERT INTO t VALUES (1, 1, 'é', 'x'), (2, 2, 'b', 'x'), (15, 3, 'c', 'x'), (26, 4, 'd', 'x'), (37, 5, 'e', 'x')`)
			daemon := j.Start()
			for _, change := range []string{
				"ALTER TABLE t ADD n DECIMAL(5,2) NOT NULL DEFAULT 1.5 AFTER id, ADD z DATE NOT NULL DEFAULT '2020-01-02', MODIFY a BIGINT NOT NULL, ALGORITHM = COPY",
				"ALTER TABLE t CHANGE s name VARCHAR(20) COMMENT 'it''s', MODIFY e ENUM('x', 'y') FIRST, RENAME INDEX by_a TO by_name, DROP z",
				"CREATE UNIQUE INDEX one_name ON t (name(5), id); DROP INDEX by_name ON t; ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4",
				"SET sql_mode = 'ANSI_QUOTES'; SET NAMES latin1; ALTER TABLE \"t\" ADD \"caf\xe9\" CHAR(2) DEFAULT '\xe9', ADD twice BIGINT AS (a * 2) STORED",
				"ALTER TABLE t PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (40))",
				"ALTER TABLE t ADD PARTITION (PARTITION rest VALUES LESS THAN MAXVALUE); ALTER TABLE t DROP PARTITION p0;" +
					"ALTER TABLE t REORGANIZE PARTITION p1 INTO (PARTITION low VALUES LESS THAN (20), PARTITION p1 VALUES LESS THAN (40));" +
					"ALTER TABLE t TRUNCATE PARTITION low",
				"ALTER TABLE t REMOVE PARTITIONING; TRUNCATE t; INSERT INTO t (id, a, e) VALUES (3, 3, 'y')",
			} {
				j.Source.Exec(change + "; UPDATE t SET a = a + 1 ORDER BY id DESC LIMIT 1")
				j.Wait()
				if sameTable(t, j, "t", rig.Mod("id")); t.Failed() {
					t.Fatal("after " + change)
				}
			}
			neverCopiedAgain(t, daemon)
		})
	}
}

// A table that is read again has its newest definition at once, while its parent's is still on the way.
func TestChildAheadOfItsParent(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = `- {name: "*", global: true}`
	j.Source.Exec("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1)")
	j.Once()
	j.Source.Exec(`CREATE TABLE t (id BIGINT PRIMARY KEY); INSERT INTO t VALUES (1);
		ALTER TABLE p MODIFY id BIGINT; ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES p (id)`)
	j.Once()
	sameTable(t, j, "t", rig.Global)
	j.Targets[1].Expect(foreignKeyParents, "p")
}

func TestExchangedPartitionIsCopied(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = `- {name: "*", shard: {column: id, function: mod}}`
	j.Source.Exec(`CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (3), (4);
		CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20));
		INSERT INTO t VALUES (1), (2), (11)`)
	j.Once()
	j.Source.Exec("ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE u; INSERT INTO t VALUES (5)")
	j.Once()
	sameTable(t, j, "t", rig.Mod("id"))
	sameTable(t, j, "u", rig.Mod("id"))
}

// A chunk that is read after the unique key went would evict rows on a target that still has it, and one that is read
// after the check went would be refused.
func TestDDLDuringTheCopy(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables, j.Tuning["chunk_rows"], j.Tuning["copy_workers"] = tByID, "20", "1"
	j.Source.Sbtest("t", 200)
	j.Source.Exec("ALTER TABLE t ADD CONSTRAINT small CHECK (k < 1000)")
	dropCheck := "ALTER TABLE t DROP CONSTRAINT small; UPDATE t SET k = 5000"
	if j.Source.Server.Binary.Version == "5.7" { // it ignores checks
		dropCheck = "ALTER TABLE t DROP INDEX k"
	}
	for _, change := range []string{
		"ALTER TABLE t DROP INDEX u; UPDATE t SET u = 100 WHERE id = 102",
		dropCheck,
		"ALTER TABLE t DROP pad, ADD extra INT DEFAULT 3, ADD KEY (c)",
	} {
		written := j.Hold("chunk-written")
		daemon := j.Launch()
		written.Reached()
		j.Source.Exec(change)
		altering := written.Advance("before-ddl-dn1")
		if waiting := j.Run("status").Output(); !strings.Contains(waiting, "to follow: ALTER TABLE t") {
			t.Errorf("the status does not name the change:\n%s", waiting)
		}
		daemon.Kill()
		altering.Release()
	}
	neverCopiedAgain(t, j.Once())
	sameTable(t, j, "t", rig.Mod("id"))
}

func TestCrashBetweenTwoShardsDDL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, table string }{
		"columns": {"ALTER TABLE t CHANGE a c BIGINT, ADD d INT DEFAULT 4 FIRST, DROP b, ADD UNIQUE (c)", "t"},
		"swap":    {"ALTER TABLE t CHANGE a b INT AFTER id, CHANGE b a INT AFTER id", "t"},
		"rename":  {"RENAME TABLE t TO u", "u"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.New(t, rig.Options{})
			j.Tables = tByID
			j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES (1, 10, 20), (2, 30, 40)")
			daemon := j.Start()
			j.Wait()
			second := j.Hold("before-ddl-dn1")
			first := j.Hold("after-ddl-dn0")
			j.Source.Exec(c.change + "; UPDATE " + c.table + " SET id = 3 WHERE id = 1")
			second.Reached()
			first.Reached()
			daemon.Kill()
			first.Release()
			second.Release()
			if last := j.Once(); name != "swap" {
				neverCopiedAgain(t, last)
			}
			sameTable(t, j, c.table, rig.Mod("id"))
		})
	}
}

// The successor runs from a copy of the state, as on another machine.
func TestFrozenDaemonCannotTruncateWhenItWakes(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = tByID
	j.Edit = func(config string) string { return strings.Replace(config, j.Listen, "127.0.0.1:0", 1) }
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	j.Once()
	j.Source.Exec("TRUNCATE t; INSERT INTO t VALUES (3), (4)")
	frozen := freezeAndCopyState(t, j, "before-ddl-dn1")
	j.Once()
	frozen.Signal(syscall.SIGCONT)
	rig.Eventually(t, "the woken daemon to give up", func() bool { return !frozen.Running() || strings.Contains(frozen.Stderr(), "halted") })
	j.Same("t", rig.Mod("id"))
}

func TestTableThatTheLogDoesNotExplainJoinsAtARestart(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = `- {name: "*", shard: {column: id, function: mod}}`
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY)")
	j.Once()
	j.Source.Exec("SET sql_log_bin = 0; CREATE TABLE u LIKE t; INSERT INTO u VALUES (1), (2)")
	j.Once()
	j.Same("u", rig.Mod("id"))
}

func TestHaltAtEveryChangeAndSkip(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables, j.Settings = tByID, "ddl: halt"
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	daemon := j.Start()
	j.Wait()
	j.Run("resume", "--skip-ddl").Expect(2, "not halted")

	const change = "ALTER TABLE t ADD n INT DEFAULT 5"
	j.Source.Exec("CREATE TABLE other (a INT);" + change + "; INSERT INTO t VALUES (3, 3), (4, 4)")
	j.Halts(change, "ddl: halt", "--skip-ddl")
	j.Must("resume")
	j.Halts(change)
	j.Targets[0].Exec(change)
	j.Run("resume", "--skip-ddl").Expect(3, "dn1", "no column n")
	j.Targets[1].Exec(change)
	j.Must("resume", "--skip-ddl")
	j.Wait()
	sameTable(t, j, "t", rig.Mod("id"))
	neverCopiedAgain(t, daemon)
}

func TestSkipAfterTheShardColumnIsRenamed(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = "- {name: t, shard: {column: k, function: mod}}"
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT); INSERT INTO t VALUES (1, 2), (2, 3)")
	j.Once()
	const change = "ALTER TABLE t CHANGE k tenant INT"
	j.Source.Exec(change + "; INSERT INTO t VALUES (3, 4)")
	j.Run("run", "--once").Expect(3, "column k", change)

	j.Tables = "- {name: t, shard: {column: tenant, function: mod}}"
	for _, target := range j.Targets {
		target.Exec(change)
	}
	j.Must("resume", "--skip-ddl")
	j.Once()
	sameTable(t, j, "t", rig.Mod("tenant"))
}

func TestSkipStatementWritesAndDrops(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = `- {name: "*", shard: {column: id, function: mod}}`
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE u LIKE t; INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO u VALUES (2, 2)")
	j.Start()
	j.Wait()
	j.Source.Exec("SET binlog_format = 'STATEMENT'; BEGIN; UPDATE t SET n = n + 1; UPDATE u SET n = 7; COMMIT")
	for _, table := range []string{"table t", "table u"} {
		j.Halts(table, "logs statements")
		j.Must("resume", "--skip-ddl")
	}
	j.Wait()
	j.Source.Exec("DROP TABLE u; INSERT INTO t VALUES (3, 3)")
	j.Halts("table u was dropped")
	j.Must("resume", "--skip-ddl")
	j.Wait()
	j.Same("t", rig.Mod("id"))

	// The rows that were kept are no longer binsync's to remove.
	j.Source.Exec("CREATE TABLE u LIKE t")
	j.Halts("holds rows")
	j.Source.Admin("DROP DATABASE " + j.Source.Database)
	j.Targets[0].Exec("RENAME TABLE u TO kept")
	j.Must("resume")
	j.Halts("DROP DATABASE")
	j.Targets[0].Expect("SELECT * FROM kept JOIN t USING (id)", "2|7|3")
}

func TestTargetThatRefusesAChange(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Tables = tByID
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 2)")
	j.Start()
	j.Wait()
	j.Targets[1].Exec("CREATE TABLE u (a INT); INSERT INTO u VALUES (9)")
	j.Source.Exec("RENAME TABLE t TO u; INSERT INTO u VALUES (3, 3)")
	j.Halts("dn1", "in the way")
	j.Targets[1].Exec("RENAME TABLE u TO theirs")
	j.Must("resume")
	j.Wait()
	sameTable(t, j, "u", rig.Mod("id"))
}

// MySQL 8 fixes this setting when its data directory is made, so the source is MariaDB.
func TestNamesInAnyCase(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Source: rig.Private(t, "mariadb", true, "--lower-case-table-names=1")})
	j.Tables = "- {name: Orders, shard: {column: ID, function: mod}}"
	j.Edit = func(config string) string {
		return strings.Replace(config, j.Source.Database, strings.ToUpper(j.Source.Database), 1)
	}
	j.Source.Exec("CREATE TABLE Orders (id INT PRIMARY KEY, qty INT); INSERT INTO ORDERS VALUES (1, 1)")
	j.Start()
	j.Wait()
	j.Source.Exec("TRUNCATE oRDERS; INSERT INTO Orders VALUES (2, 2); ALTER TABLE ORDERS CHANGE QTY Amount INT; INSERT INTO orders VALUES (3, 3)")
	j.Wait()
	sameTable(t, j, "orders", rig.Mod("id"))
}

func TestDDLOnMergedSources(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	other := j.AddSource("other", j.Source.Server)
	j.Tables = tByID
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	other.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (3), (4)")
	j.Start()
	j.Wait()
	j.Source.Exec("ALTER TABLE t ADD n INT DEFAULT 1")
	j.Halts("differs")
	other.Exec("ALTER TABLE t ADD n INT DEFAULT 2")
	j.Must("resume")
	j.Wait()
	other.Exec("TRUNCATE t; INSERT INTO t VALUES (5, 5)")
	j.Wait()
	sameTable(t, j, "t", rig.Mod("id"))
}
