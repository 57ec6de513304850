package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb"
)

// allowCutover grants the least that a cutover with a way back takes. More cutover settings can be
// appended to the job's, indented by two.
func allowCutover(j *rig.Job) {
	for _, source := range j.Sources {
		source.Grant("INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, TRIGGER")
	}
	for _, db := range slices.Concat(j.Sources, j.Targets) {
		db.GrantGlobal("REPLICATION SLAVE, REPLICATION CLIENT")
		switch db.Server.Binary.Version {
		case localdb.MariaDB:
			db.GrantGlobal("SLAVE MONITOR")
		case "5.7":
			db.GrantGlobal("RELOAD")
		default:
			db.GrantGlobal("RELOAD, XA_RECOVER_ADMIN")
		}
	}
	j.Settings = "cutover:\n  linger: 0s\n  max_lag: 1m"
}

func allowTriggers(j *rig.Job) {
	privileges := map[string]string{localdb.MariaDB: "SUPER, SET USER", "5.7": "SUPER", "8.0": "SUPER, SYSTEM_USER"}[j.Source.Server.Binary.Version]
	if privileges == "" {
		privileges = "SUPER, SYSTEM_USER, SET_ANY_DEFINER"
	}
	j.Source.GrantGlobal(privileges)
}

// fourRowJob has the rows 1 to 4 in table t.
func fourRowJob(t *testing.T, o rig.Options) *rig.Job {
	j := rig.New(t, o)
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL DEFAULT 0); INSERT INTO t (id) VALUES (1), (2), (3), (4)")
	j.Tables = "- {name: t, shard: {column: id, function: mod}}"
	allowCutover(j)
	return j
}

func started(j *rig.Job) *rig.Process {
	daemon := j.Start()
	j.Wait()
	return daemon
}

func hasTable(db *rig.DB, table string) bool { return slices.Contains(db.Tables(), table) }

func awaitQueuedFence(t *testing.T, db *rig.DB) {
	t.Helper()
	rig.Eventually(t, "the fence to wait", func() bool { return queuedFences(db) != "0" })
}

func queuedFences(db *rig.DB) string {
	return db.Value("SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for table%' AND info LIKE ?",
		"RENAME TABLE `"+db.Database+"`%")
}

func modeJSON(mode, side string) string {
	return fmt.Sprintf(`{"mode":%q,"read":%q,"write":%q}`+"\n", mode, side, side)
}

func expectMode(t *testing.T, j *rig.Job, mode, side string) {
	t.Helper()
	if _, got := j.Get("/v1/mode"); got != modeJSON(mode, side) {
		t.Errorf("/v1/mode is %s, want %s", got, modeJSON(mode, side))
	}
}

func expectFile(t *testing.T, j *rig.Job, name, want string) {
	t.Helper()
	if got, _ := os.ReadFile(filepath.Join(j.Dir, name)); string(got) != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// expectUnswitched requires a job of fourRowJob to be as it was before the cutover.
func expectUnswitched(t *testing.T, j *rig.Job) {
	t.Helper()
	expectMode(t, j, "dual-write-read-old", "source")
	j.Source.Expect("SHOW TABLES LIKE '\\_binsync%'")
	j.Source.Exec("UPDATE t SET n = n + 1")
	j.Wait()
	j.Same("t", rig.Mod("id"))
}

func TestCutoverRefusesUntilAllIsReady(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Run("cutover", "--yes").Expect(3, "has not begun")
	j.Run("rollback", "--yes").Expect(3, "before the cutover")
	j.Run("finish", "--yes").Expect(3, "before the cutover")
	j.Run("cutover", "--timeout=0s").Expect(2, "--timeout")

	hold := j.Hold("chunk-read")
	j.Start()
	hold.Reached()
	j.Run("cutover", "--yes").Expect(3, "copy is not complete")
	expectMode(t, j, "old", "source")
	hold = hold.Advance("index-build")
	j.Run("cutover", "--yes").Expect(3, "indexes")
	hold.Release()
	j.Wait()

	j.Run("cutover").Expect(3, "Run a full verify", "no full verify has passed")
	j.Must("pause")
	j.Run("cutover", "--yes").Expect(3, "paused")
	j.Must("resume")
	j.Targets[0].Exec("UPDATE t SET n = 9 WHERE id = 2")
	j.Run("cutover", "--yes").Expect(4, "id=2")
	j.Must("verify", "--repair")
	j.Run("cutover").Expect(2, "not confirmed")
	j.Run("cutover", "--dry-run").Expect(0, "RENAME TABLE", "nothing stands in the way")
	expectUnswitched(t, j)

	// This row has changed since the verify, so the cutover looks at it again.
	j.Targets[0].Exec("UPDATE t SET n = 9 WHERE id = 2")
	j.Run("cutover", "--yes").Expect(4, "differ")
	j.Must("verify", "--repair")

	// So is one that changes at the last moment, behind the fence.
	hold = j.Hold("fence-recorded")
	cutover := j.Spawn("cutover", "--yes", "--timeout=60s")
	hold.Reached()
	j.Source.Exec("UPDATE t SET n = 5 WHERE id = 2")
	rig.Eventually(t, "the change", func() bool { return j.Targets[0].Value("SELECT n FROM t WHERE id = 2") == "5" })
	j.Targets[0].Exec("UPDATE t SET n = 9 WHERE id = 2")
	hold.Release()
	cutover.Expect(4, "differ")
	expectUnswitched(t, j)
}

func TestCutoverRefusesALaggingReplicaAndAReplicaAsSource(t *testing.T) {
	t.Parallel()
	primary := rig.Private(t, "", true)
	j := fourRowJob(t, rig.Options{Targets: []*localdb.Server{primary}})
	replica := j.Targets[0].Replica()
	j.Edit = func(config string) string {
		return strings.Replace(config, "  - name: dn1\n", fmt.Sprintf(
			"    replicas: [{name: r0, url: 'mysql://%s:${DB_PASSWORD}@%s'}]\n  - name: dn1\n", j.Targets[0].User, replica.Addr), 1)
	}
	started(j).Terminate()
	j.Must("cutover", "--dry-run")
	if _, err := replica.Server.DB().ExecContext(t.Context(), "STOP REPLICA"); err != nil {
		t.Fatal(err)
	}
	j.Run("cutover", "--yes").Expect(3, "replica r0 of target dn0")

	onReplica := rig.New(t, rig.Options{Source: replica.Server})
	onReplica.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY)")
	onReplica.Tables = j.Tables
	allowCutover(onReplica)
	onReplica.Run("check").Expect(0, "is a replica, so writes could still be on their way")
}

func TestCheckReportsOnTheCutoverOnDayOne(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec(`
		CREATE TABLE users (id INT PRIMARY KEY);
		CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT NOT NULL, code INT, secret INT, UNIQUE KEY by_code (code),
			CONSTRAINT to_user FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
		CREATE TABLE notes (id INT PRIMARY KEY, order_id INT, CONSTRAINT to_order FOREIGN KEY (order_id) REFERENCES orders (id));
		CREATE VIEW recent AS SELECT id FROM orders`)
	j.Source.Grant("SHOW VIEW")
	j.Tables = "- {name: orders, shard: {column: user_id, function: mod}, columns: [{name: secret, drop: true}]}"
	j.Run("check").Expect(0, "to set the fence", "for the reverse stream", "GRANT REPLICATION SLAVE", "same auto-increment ids",
		"orders.by_code", "orders.PRIMARY", "drops column secret", "--no-rollback", ".recent names `orders`", "foreign key to_order", "foreign key to_user")
	j.Source.Expect("SHOW TABLES", "notes", "orders", "recent", "users")
}

// The grants that check prints are all that a cutover and a rollback take.
func TestCutoverWithTheGrantsThatCheckPrints(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	j.Tables, j.Settings = "- {name: t, shard: {column: id, function: mod}}", "cutover: {linger: 0s, max_lag: 1m}"
	var report struct {
		Cutover struct {
			Problems   []struct{ Cause, Remedy string }
			NoRollback []struct{ Cause, Remedy string } `json:"no_rollback"`
		}
	}
	j.Must("check", "--json").JSON(&report)
	for _, problem := range slices.Concat(report.Cutover.Problems, report.Cutover.NoRollback) {
		for _, db := range slices.Concat(j.Sources, j.Targets) {
			if strings.Contains(problem.Cause, db.Addr) {
				for _, statement := range strings.Split(problem.Remedy, "\n")[1:] {
					db.Admin(statement)
				}
			}
		}
	}
	started(j)
	j.Must("cutover", "--yes")
	j.Must("rollback", "--yes")
}

func TestTheStatementsThatFinishPrintsDropTheOldTables(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Source.Exec("CREATE TABLE u (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))")
	j.Tables += "\n- {name: u, shard: {column: id, function: mod}}"
	started(j)
	j.Must("cutover", "--yes", "--timeout=60s")
	session := j.Source.Session()
	for line := range strings.Lines(j.Must("finish", "--yes").Stdout()) {
		if statement, _, found := strings.Cut(line, "; --"); found {
			session.Exec(statement)
		}
	}
	if left := j.Source.Tables(); len(left) > 0 {
		t.Errorf("the source still has %v", left)
	}
}

func TestCutoverCarriesTheCounters(t *testing.T) {
	t.Parallel()
	for _, pair := range rig.Pairs() {
		if pair.Source != pair.Target {
			continue
		}
		t.Run(pair.String(), func(t *testing.T) {
			t.Parallel()
			j := rig.New(t, rig.Options{Pair: pair})
			j.Source.Exec(`CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (100); DELETE FROM t WHERE id > 90;
				CREATE TABLE unused (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 7000`)
			j.Tables = "- {name: '*', shard: {column: id, function: mod}}"
			allowCutover(j)
			j.Once()
			j.Run("cutover", "--yes").Expect(3, "would hand out the same auto-increment ids")
			j.Settings += "\n  ids: external"

			// The source's counter moves at the last moment. No daemon runs.
			hold := j.Hold("fence-recorded")
			cutover := j.Spawn("cutover", "--yes")
			hold.Reached()
			j.Source.Exec("INSERT INTO t VALUES (200); DELETE FROM t WHERE id = 200")
			hold.Release()
			cutover.Expect(0, "No daemon is running")
			for _, target := range j.Targets {
				target.Expect("BEGIN; INSERT INTO t VALUES (); SELECT LAST_INSERT_ID()", "201")
				target.Expect("BEGIN; INSERT INTO unused VALUES (); SELECT LAST_INSERT_ID()", "7000")
			}
			j.Targets[0].Exec("INSERT INTO t VALUES (300), (500); DELETE FROM t WHERE id = 500")
			j.Must("rollback", "--yes")
			j.Source.Exec("INSERT INTO t VALUES ()")
			j.Source.Expect("SELECT id FROM t ORDER BY id", "1", "2", "300", "501")
			j.Once()
			j.Same("t", rig.Mod("id"))
		})
	}
}

func TestShardsWhoseIDsInterleaveAreAccepted(t *testing.T) {
	t.Parallel()
	even := rig.Private(t, "", true, "--auto-increment-increment=2", "--auto-increment-offset=2")
	odd := rig.Private(t, "", true, "--auto-increment-increment=2", "--auto-increment-offset=1")
	j := fourRowJob(t, rig.Options{Targets: []*localdb.Server{even, odd}})
	j.Source.Exec("ALTER TABLE t MODIFY id INT AUTO_INCREMENT")
	started(j)
	j.Must("cutover", "--yes")
	for _, target := range j.Targets {
		target.Exec("INSERT INTO t VALUES ()")
	}
	j.Must("rollback", "--yes")
	j.Source.Expect("SELECT id FROM t WHERE id > 4 ORDER BY id", "5", "6")
}
