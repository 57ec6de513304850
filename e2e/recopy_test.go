package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// unloggedRows changes t in a way that the binlog does not show as rows.
const unloggedRows = "SET binlog_format = STATEMENT; UPDATE t SET k = k + 1 WHERE id % 3 = 0; DELETE FROM t WHERE id % 5 = 0"

func TestRecopyIsTheWayOutOfAHalt(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"stopped", "running"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			j := familyJob(t, rig.Options{Pair: rig.Pair{NoGTID: when == "running"}}, 500)
			j.Source.Sbtest("t2", 500)
			j.Tuning["chunk_rows"] = "100"
			daemon := j.Start()
			j.Wait()
			// A copy of t2 would undo this mark.
			j.Targets[0].Exec("UPDATE t2 SET pad = 'left alone' WHERE id > 400")
			marked := j.Targets[0].Rows("SELECT id FROM t2 WHERE id > 400 ORDER BY id")

			j.Source.Exec(unloggedRows + "; SET binlog_format = ROW; UPDATE t2 SET c = 'behind the halt' WHERE id <= 400")
			j.Halts("recopy t")
			j.Run("resume")
			j.Halts("recopy t")

			load := j.Source.Write(rig.SbtestMix(500, "t", "child"), 1)
			if when == "stopped" {
				daemon.Terminate()
				j.Must("recopy", "t")
				j.Start()
			} else {
				j.Must("recopy", "t")
			}
			j.Wait()
			load.Stop()
			settleFamily(j)
			j.Targets[0].Expect("SELECT id FROM t2 WHERE pad = 'left alone' ORDER BY id", marked...)
			j.Targets[1].Expect("SELECT id FROM t2 WHERE id <= 400 AND c <> 'behind the halt'")

			j.Must("recopy")
			settleFamily(j)
			j.Same("t2", rig.Mod("k"))
		})
	}
}

func TestBothWaysPastARowWithoutAPlace(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 2})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT); INSERT INTO t VALUES (1, 1)")
	j.Tables = "- {name: t, shard: {column: k, function: mod}}"
	daemon := j.Start()
	j.Wait()

	j.Source.Exec("INSERT INTO t VALUES (2, NULL)")
	j.Halts("id=2", "binsync resume", "binsync recopy t")
	j.Source.Exec("UPDATE t SET k = 3 WHERE id = 2")
	j.Must("resume")
	j.Wait()
	j.Same("t", rig.Mod("k"))

	j.Source.Exec("INSERT INTO t VALUES (3, NULL)")
	j.Halts("id=3")
	j.Tables = "- {name: t, shard: {column: k, function: mod, default: dn0}}"
	j.Run("recopy", "t").Expect(3, "stop the daemon")
	daemon.Terminate()
	j.Must("recopy", "t")
	j.Once()
	j.Same("t", rig.Mod("IFNULL(k, 0)"))
}

func TestRecopySurvivesKills(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 500)
	j.Tuning["chunk_rows"] = "100"
	j.Once()
	j.Source.Exec(unloggedRows)
	j.Run("recopy", "no_such_table").Expect(2, "no_such_table")
	j.Must("recopy", "t")
	for _, point := range []string{"before-checkpoint", "chunk-written", "after-commit"} {
		hold := j.Hold(point)
		j.Launch()
		hold.Crash()
		j.Source.Exec("UPDATE t SET k = k + 1 WHERE id % 7 = 0")
	}
	j.Once()
	j.Same("t", rig.Mod("k"))
}

func TestAbortRemovesOnlyWhatIsBinsyncsOwn(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"stopped", "running"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			j := sbtestJob(t, rig.Options{}, 100)
			daemon := j.Start()
			j.Wait()
			if when == "stopped" {
				daemon.Terminate()
			}
			j.Must("abort", "--yes")
			daemon.Expect(0)

			for _, db := range slices.Concat(j.Sources, j.Targets) {
				if tables := db.Tables(); !slices.Equal(tables, []string{"t"}) {
					t.Errorf("%s has the tables %v", db.Name, tables)
				}
			}
			j.Same("t", rig.Mod("k"))
			if left, _ := os.ReadDir(j.StateDir()); len(left) > 0 {
				t.Errorf("the state directory holds %v", left)
			}

			// The rows are no job's now, so a new one starts only on empty tables.
			j.Run("run", "--once").Expect(3)
			for _, target := range j.Targets {
				target.Exec("TRUNCATE t")
			}
			j.Once()
			j.Same("t", rig.Mod("k"))
		})
	}
}
