package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestEveryKindOfTableStreamsBack(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	long := strings.Repeat("é", 20) + strings.Repeat("x", 44)
	j.Source.Exec(`
		CREATE TABLE regions (id INT PRIMARY KEY);
		CREATE TABLE orders (id INT PRIMARY KEY, customer INT NOT NULL, region INT, doc JSON, FOREIGN KEY (region) REFERENCES regions (id) ON DELETE SET NULL);
		CREATE TABLE items (id INT PRIMARY KEY, order_id INT NOT NULL, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
		CREATE TABLE scans (id INT PRIMARY KEY, order_id INT NOT NULL, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
		CREATE TABLE logs (id INT PRIMARY KEY, msg VARCHAR(10));
		CREATE TABLE ` + long + ` (id INT PRIMARY KEY);
		INSERT INTO regions VALUES (1), (2);
		INSERT INTO orders VALUES (1, 1, 1, '{"a": 1.0}'), (2, 2, 1, NULL), (3, 3, 2, NULL), (4, 4, 2, NULL);
		INSERT INTO items VALUES (1, 1), (2, 2), (3, 3);
		INSERT INTO scans VALUES (1, 3), (2, 3);
		INSERT INTO logs VALUES (1, 'a')`)
	j.Tables = `
		- {name: regions, global: true}
		- {name: orders, shard: {column: customer, function: mod}}
		- {name: items, parent: {table: orders, column: order_id, references: id}}
		- {name: scans, shard: {column: id, function: mod}}
		- {name: logs, nodes: ["dn0.logs_{0..1}", "dn1.logs_{2..3}"], shard: {column: id, function: mod}, columns: [{name: msg, rename: message}]}
		- {name: "*", targets: [dn1]}`
	allowCutover(j)
	started(j)
	j.Must("cutover", "--yes")

	// Each copy of a global table cascades by itself. Order 3's items go with it, and its scans,
	// which no key on the shards reaches, stay.
	even, odd := j.Targets[0], j.Targets[1]
	even.Exec("DELETE FROM regions WHERE id = 1; INSERT INTO logs_0 VALUES (4, 'b')")
	j.Wait()
	odd.Exec("DELETE FROM regions WHERE id = 1; DELETE FROM orders WHERE id = 3; INSERT INTO logs_3 VALUES (3, 'c'); INSERT INTO " + long + " VALUES (1)")
	// Order 4 moves to the other shard, and the logs tell its arrival first.
	odd.Exec("INSERT INTO orders VALUES (4, 5, 2, NULL)")
	even.Exec("DELETE FROM orders WHERE id = 4")
	j.Wait()
	j.Source.Expect("SELECT * FROM _binsync_fenced_orders ORDER BY id", `1|1|NULL|{"a": 1.0}`, "2|2|NULL|NULL", "4|5|2|NULL")
	j.Source.Expect("SELECT id FROM _binsync_fenced_items ORDER BY id", "1", "2")
	j.Source.Expect("SELECT id FROM _binsync_fenced_scans ORDER BY id", "1", "2")
	j.Must("verify")
	j.Source.Exec("UPDATE _binsync_fenced_logs SET msg = 'wrong' WHERE id = 4")
	j.Run("verify").Expect(4, "id=4")
	j.Must("verify", "--repair")

	j.Must("rollback", "--yes")
	j.Source.Expect("SELECT * FROM logs ORDER BY id", "1|a", "3|c", "4|b")
	j.Source.Exec("DELETE FROM orders WHERE id = 1")
	j.Wait()
	j.Same("orders", rig.Mod("customer"))
	j.Same("items", rig.Mod("(SELECT customer FROM orders WHERE orders.id = order_id)"))
	j.Same(long, rig.On(1))
	j.Must("verify")
}

func TestACascadeFromAnUnfencedParentReachesTheTargetsAfterARollback(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Source.Exec("CREATE TABLE owners (id INT PRIMARY KEY); INSERT INTO owners VALUES (0), (1); UPDATE t SET n = 1 WHERE id > 2;" +
		"ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES owners (id) ON DELETE CASCADE")
	started(j)
	j.Run("cutover", "--yes").Expect(0, "cascade into the old copy")
	j.Source.Exec("DELETE FROM owners WHERE id = 1")
	j.Must("rollback", "--yes")
	j.Wait()
	if rows := j.Same("t", rig.Mod("id")); rows != 2 {
		t.Errorf("%d rows, want 2", rows)
	}
}

func TestTriggersFireOnceAndComeBackAsTheyWere(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Source.Exec(`CREATE TRIGGER second BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * 2`)
	j.Source.Exec(`SET sql_mode = 'PIPES_AS_CONCAT';
		CREATE TRIGGER zfirst BEFORE INSERT ON t FOR EACH ROW PRECEDES second BEGIN SET NEW.n = NEW.n + CHAR_LENGTH('é''\\' || 'x'); END`)
	const triggers = `SELECT trigger_name, event_object_table, action_order, action_statement, sql_mode, definer, collation_connection
		FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY 1`
	before := j.Source.Rows(triggers)
	started(j)
	j.Run("cutover", "--yes").Expect(3, "could not put trigger", "SUPER")
	j.Source.Expect("SHOW TABLES", "t")
	allowTriggers(j)
	j.Targets[0].GrantGlobal("SYSTEM_USER, SUPER")
	j.Must("cutover", "--yes")

	j.Targets[0].Exec("CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 100; INSERT INTO t VALUES (6, 1)")
	j.Run("rollback", "--yes").Expect(0, "target-triggers.sql")
	j.Source.Expect(triggers, before...)
	j.Source.Exec("INSERT INTO t VALUES (8, 1)")
	j.Wait()
	j.Targets[0].Expect("SELECT * FROM t WHERE id > 4 ORDER BY id", "6|101", "8|10")
	j.Same("t", rig.Mod("id"))
}

func TestRulesThatCannotBeReversedNeedNoRollback(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Source.Exec("CREATE TABLE narrow (id INT PRIMARY KEY, s VARCHAR(5) CHARACTER SET latin1)")
	j.Targets[0].Create()
	j.Targets[0].Exec("CREATE TABLE narrow (id INT PRIMARY KEY, s VARCHAR(5) CHARACTER SET utf8mb4)")
	j.Tables = "- {name: t, shard: {column: id, function: mod}}\n- {name: narrow, targets: [dn0]}"
	daemon := started(j)
	j.Run("cutover", "--yes").Expect(3, "rows of narrow cannot go back", "--no-rollback")
	j.Must("cutover", "--yes", "--no-rollback")
	j.Wait()
	j.Run("rollback", "--yes").Expect(3, "--no-rollback")
	j.Run("verify").Expect(3, "not possible")
	daemon.Kill()
	j.Start()
	expectMode(t, j, "dual-write-read-new", "targets")
	j.Must("finish", "--yes")
	j.Source.Expect("SHOW TABLES", "_binsync_fenced_narrow", "_binsync_fenced_t")
}

func TestNoCommandHarmsTheLiveDataAfterTheSwitch(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	daemon := started(j)
	j.Must("cutover", "--yes")
	j.Targets[0].Exec("INSERT INTO t (id) VALUES (6)")
	j.Run("recopy").Expect(3, "targets hold the live data")
	j.Run("recopy", "t").Expect(3, "targets hold the live data")
	j.Run("abort").Expect(3, "binsync finish")
	j.Must("check")
	j.Must("pause")
	j.Run("rollback", "--yes").Expect(3, "paused")
	expectMode(t, j, "dual-write-read-new", "targets")
	j.Must("resume")
	j.Wait()

	daemon.Terminate()
	j.Must("verify")
	rule := j.Tables
	j.Tables = "- {name: t, shard: {column: id, function: hash}}"
	j.Run("run").Expect(3, "rule for table t has changed")
	j.Tables = rule
	daemon = started(j)

	j.Source.Exec("CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY)")
	j.Until("the name to be missed", func(s rig.Status) bool { return s.Halt != nil })
	j.Run("rollback", "--yes").Expect(3, "a new table has taken the name")
	j.Source.Exec("DROP TABLE t")
	j.Must("resume")
	j.Wait()

	j.Must("finish", "--yes")
	daemon.Kill()
	j.Once()
	j.Start()
	expectMode(t, j, "new", "targets")
	j.Run("recopy").Expect(3, "the job is over")
	j.Run("cutover", "--yes").Expect(3, "the job is over")
	j.Must("finish", "--yes")
	j.Must("abort")
	j.Targets[0].Expect("SELECT id FROM t ORDER BY id", "2", "4", "6")
}

func TestSchemaChangesOnTheTargetsAfterTheSwitch(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	started(j)
	j.Must("cutover", "--yes")
	j.Targets[0].Exec("CREATE INDEX by_n ON t (n); INSERT INTO t (id) VALUES (6)")
	j.Targets[1].Exec("TRUNCATE t")
	j.Wait()
	j.Source.Expect("SELECT id FROM _binsync_fenced_t ORDER BY id", "2", "4", "6")

	j.Targets[0].Exec("ALTER TABLE t ADD COLUMN extra INT")
	j.Halts("no rollback is possible")
	j.Run("rollback", "--yes").Expect(3, "halted")
	expectMode(t, j, "dual-write-read-new", "targets")
	j.Must("finish", "--yes")
}

func TestAStateFileFromBeforeTheSwitchCannotOverwriteTheTargets(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	daemon := started(j)
	restore := j.BackUpState()
	j.Source.Exec("UPDATE t SET n = 1")
	j.Must("cutover", "--yes")
	j.Targets[0].Exec("UPDATE t SET n = 2")
	j.Wait()
	daemon.Kill()
	restore()
	j.Run("run", "--once").Expect(3, "this state file is out of date")
	j.Targets[0].Expect("SELECT DISTINCT n FROM t", "2")
}

// Behind the operator's fence the old tables keep their names, so they could be copied again.
func TestRecopyWithAnOldOrLostStateCannotOverwriteTheTargets(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Settings += "\n  fence: external"
	daemon := started(j)
	restore := j.BackUpState()
	j.Must("cutover", "--yes", "--timeout=60s")
	j.Must("rollback", "--yes", "--timeout=60s")
	j.Must("recopy")
	j.Wait()
	daemon.Kill()

	j.Must("cutover", "--yes", "--timeout=60s", "--no-rollback")
	j.Targets[0].Exec("UPDATE t SET n = 2")
	restore()
	j.Run("recopy").Expect(3, "holds the live data")
	j.Run("run", "--once").Expect(3, "holds the live data")
	if err := os.RemoveAll(j.StateDir()); err != nil {
		t.Fatal(err)
	}
	j.Run("recopy").Expect(3, "holds the live data")
	j.Must("abort")
	j.Run("recopy").Expect(3, "is not empty")
	j.Targets[0].Expect("SELECT DISTINCT n FROM t", "2")
}

func TestSeveralDatabasesLookupsAndSecondPlacementsStreamBack(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	other := j.Source.Database + "_other"
	j.Source.Exec(strings.ReplaceAll(`
		CREATE DATABASE other; GRANT ALL ON other.* TO `+j.Source.User+`;
		CREATE TABLE other.t (id INT PRIMARY KEY); INSERT INTO other.t VALUES (1);
		CREATE TABLE homes (id INT PRIMARY KEY, shard INT NOT NULL); INSERT INTO homes VALUES (1, 0);
		CREATE TABLE docs (id INT PRIMARY KEY, home INT NOT NULL); INSERT INTO docs VALUES (1, 1)`, "other", other))
	j.Tables = `
		- {name: t, shard: {column: id, function: mod}, also: [{rename: t_by_n, shard: {column: n, function: mod}}]}
		- {name: ` + other + `.t, rename: u, targets: [dn1]}
		- {name: docs, lookup: {table: homes, column: home, references: id, target_column: shard}}`
	started(j)
	j.Must("cutover", "--yes")
	j.Targets[0].Exec("INSERT INTO t VALUES (6, 0); INSERT INTO t_by_n VALUES (6, 0); INSERT INTO docs VALUES (2, 1)")
	j.Targets[1].Exec("INSERT INTO u VALUES (2)")
	j.Source.Exec("UPDATE homes SET shard = 1")
	j.Must("rollback", "--yes")
	j.Source.Expect("SELECT id FROM "+other+".t ORDER BY id", "1", "2")
	j.Wait()
	j.Targets[1].Expect("SELECT id FROM docs ORDER BY id", "1", "2")
	j.Same("t", rig.Mod("id"))
	j.Must("verify")
}
