package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// shardedJob has table t on each source, holding the keys below 40 whose k leaves that source's remainder.
func shardedJob(t *testing.T, sources, targets int) *rig.Job {
	j := rig.New(t, rig.Options{Shards: targets})
	for i := 1; i < sources; i++ {
		j.AddSource(fmt.Sprint("old", i), j.Targets[i%len(j.Targets)].Server)
	}
	for i, source := range j.Sources {
		source.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL, code INT, n INT NOT NULL DEFAULT 0, UNIQUE KEY (code))")
		var rows []string
		for id := i; id < 40; id += sources {
			rows = append(rows, fmt.Sprintf("(%d, %[1]d, %[1]d)", id))
		}
		source.Exec("INSERT INTO t (id, k, code) VALUES " + strings.Join(rows, ","))
	}
	j.Tables = "- {name: t, shard: {column: k, function: mod}}"
	return j
}

func TestReshardWithMovingRowsAndCrashes(t *testing.T) {
	t.Parallel()
	for _, shape := range [][2]int{{2, 4}, {4, 3}, {3, 1}} {
		t.Run(fmt.Sprint(shape[0], "-to-", shape[1]), func(t *testing.T) {
			t.Parallel()
			j := shardedJob(t, shape[0], shape[1])
			j.Tuning["chunk_rows"] = "3"
			var sessions []*rig.Session
			for _, source := range j.Sources {
				sessions = append(sessions, source.Session())
			}
			keys, random := map[int]int{}, rand.New(rand.NewPCG(1, uint64(shape[0])))
			for id := range 40 {
				keys[id] = id
			}
			daemon := j.Start()
			for step := range 300 {
				id, k := random.IntN(40), random.IntN(1000)
				from, to := sessions[keys[id]%shape[0]], sessions[k%shape[0]]
				insert := func() { to.Exec("INSERT INTO t VALUES (?, ?, ?, ?)", id, k, id, step) }
				remove := func() { from.Exec("DELETE FROM t WHERE id = ?", id) }
				switch keys[id] = k; {
				case from == to:
					to.Exec("UPDATE t SET k = ?, n = ? WHERE id = ?", k, step, id)
				case step%2 == 0:
					insert()
					remove()
				default:
					remove()
					insert()
				}
				if step%100 == 50 {
					daemon.Kill()
					daemon = j.Start()
				}
			}
			j.Wait()
			if rows := j.Same("t", rig.Mod("k")); rows != 40 {
				t.Errorf("%d rows, want 40", rows)
			}
			j.Must("verify")
		})
	}
}

func TestAMovedRowSurvivesInEitherOrderOfTheLogs(t *testing.T) {
	t.Parallel()
	for late := range 2 {
		t.Run(fmt.Sprint("source-", late, "-is-late"), func(t *testing.T) {
			t.Parallel()
			j := shardedJob(t, 2, 2)
			link := j.Sources[late].Proxy()
			started(j)
			link.Stall()
			j.Sources[0].Exec("DELETE FROM t WHERE id = 2")
			j.Sources[1].Exec("INSERT INTO t VALUES (2, 3, 2, 1)")
			j.Until("the other log to arrive", func(s rig.Status) bool { return !s.Sources[late].Connected })
			link.Heal()
			j.Wait()
			j.Targets[1].Expect("SELECT * FROM t WHERE id = 2", "2|3|2|1")
			j.Same("t", rig.Mod("k"))
		})
	}
}

func TestCollidingSourcesHaltUntilMended(t *testing.T) {
	t.Parallel()
	j := shardedJob(t, 2, 1)
	j.Sources[1].Exec("INSERT INTO t VALUES (2, 1, NULL, 9)")
	j.Start()
	j.Halts("id=2", "source old ", "source old1", "PRIMARY")
	j.Sources[1].Exec("UPDATE t SET id = 102 WHERE id = 2")
	j.Must("resume")
	j.Wait()

	j.Sources[1].Exec("INSERT INTO t VALUES (101, 1, 4, 9)")
	j.Halts("id=4", "id=101", "code")
	j.Targets[0].Expect("SELECT id FROM t WHERE code = 4", "4")
	j.Sources[1].Exec("UPDATE t SET code = 101 WHERE id = 101")
	j.Must("resume")
	j.Wait()
	j.Same("t", rig.On(0))
}

func TestReshardCutsOverAndRollsBackByTheOldRules(t *testing.T) {
	t.Parallel()
	j := shardedJob(t, 2, 3)
	for i, source := range j.Sources {
		source.Exec(fmt.Sprintf(`CREATE TABLE regions (id INT PRIMARY KEY); INSERT INTO regions VALUES (1);
			CREATE TABLE logs_%d (id INT PRIMARY KEY); CREATE TABLE logs_%d LIKE logs_%[1]d; INSERT INTO logs_%[1]d VALUES (%[1]d); INSERT INTO logs_%[2]d VALUES (%[2]d)`, 2*i, 2*i+1))
	}
	j.Tables += "\n- {name: regions, global: true}\n- {name: logs, merge: ['logs_*'], shard: {column: id, function: mod}}"
	allowCutover(j)
	j.Once()
	j.Run("cutover", "--yes").Expect(3, "cutover.old_rules", "--no-rollback")
	settings := j.Settings + `
  old_rules:
    - {name: logs, nodes: ["old.logs_{0..1}", "old1.logs_{2..3}"], shard: {column: id, function: mod}}
    - {name: t, shard: {column: k, function: %s}}`
	j.Settings = fmt.Sprintf(settings, "hash")
	j.Run("cutover", "--yes").Expect(3, "not where cutover.old_rules places it")
	j.Settings = fmt.Sprintf(settings, "mod")
	started(j)
	j.Must("cutover", "--yes")
	for _, source := range j.Sources {
		if hasTable(source, "regions") || hasTable(source, "t") {
			t.Errorf("source %s is not fenced: %v", source.Name, source.Tables())
		}
	}

	j.Targets[0].Exec("UPDATE t SET k = 3 WHERE id = 0; INSERT INTO logs VALUES (6)")
	for _, target := range j.Targets {
		target.Exec("INSERT INTO regions VALUES (2)")
	}
	j.Must("verify")
	j.Must("rollback", "--yes")
	j.Sources[1].Expect("SELECT k FROM t WHERE id = 0", "3")
	j.Sources[1].Expect("SELECT id FROM logs_2 ORDER BY id", "2", "6")
	for _, source := range j.Sources {
		source.Expect("SELECT id FROM regions ORDER BY id", "1", "2")
	}
	j.Wait()
	j.Same("t", rig.Mod("k"))
}

func TestVerifyNeedsTheRowOfEverySource(t *testing.T) {
	t.Parallel()
	j := shardedJob(t, 2, 2)
	j.Once()
	// Both keys are the first source's. One row would share its target, and one belongs on the other.
	j.Sources[1].Exec("SET sql_log_bin = 0; INSERT INTO t VALUES (2, 2, NULL, 0), (4, 5, NULL, 0)")
	verifyFinds(t, j, "", "t id=2 different dn0 code", "t id=4 missing dn1")
	j.Run("verify", "--repair").Expect(3, "collide on the key PRIMARY")
}
