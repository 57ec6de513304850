package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
)

var (
	startPoints  = []string{"start-position", "start-provisioned", "start-bounds"}
	copyPoints   = []string{"chunk-read", "chunk-written", "round-end", "index-build"}
	streamPoints = []string{"window-folded", "window-written", "before-commit", "after-commit", "before-checkpoint", "after-checkpoint", "refresh-read"}
)

// familyJob adds to sbtestJob a table whose rows live with their parent in t, so that the job refreshes rows too.
func familyJob(t *testing.T, options rig.Options, rows int) *rig.Job {
	t.Helper()
	j := sbtestJob(t, options, rows)
	j.Source.Sbtest("child", rows)
	j.Tables += "\n- {name: child, parent: {table: t, column: k, references: id}}"
	return j
}

// withParent is the place of familyJob's children. One without a parent stays on the first target.
const withParent = "COALESCE((SELECT t.k % {n} FROM t WHERE t.id = child.k), 0)"

func settleFamily(j *rig.Job) {
	settle(j)
	j.Same("child", withParent)
}

func TestKillAtEveryPausePoint(t *testing.T) {
	t.Parallel()
	const rows = 1000
	j := familyJob(t, rig.Options{}, rows)
	j.Tuning["chunk_rows"], j.Tuning["round"] = "50", "1ms"
	load := j.Source.Write(rig.SbtestMix(rows, "t", "child"), 1)
	// The stream's points come twice: between the rounds of the copy, and after it.
	for _, point := range slices.Concat(startPoints, copyPoints[:3], streamPoints, copyPoints[3:], streamPoints) {
		hold := j.Hold(point)
		j.Launch()
		hold.Reached()
		load.Await(5)
		hold.Crash()
	}
	load.Stop()
	j.Start()
	settleFamily(j)
}

// blocked is the condition for connections that wait for a table lock.
const blocked = "state LIKE 'Waiting for table%'"

func TestCheckpointWaitsForTheSlowestShard(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"locked", "unreachable"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			j := sbtestJob(t, rig.Options{}, 100)
			slow := j.Targets[1]
			link := slow.Proxy()
			daemon := j.Start()
			j.Wait()

			locker := slow.Session()
			if fault == "locked" {
				locker.Exec("LOCK TABLES t WRITE")
			} else {
				link.Down()
			}
			// Half of the moved rows are then on both shards or on neither.
			j.Source.Exec("UPDATE t SET k = k + 1; INSERT INTO t SELECT 100 + n, n, '', '', NULL FROM " + rig.Sequence(1000))
			j.Until("the write to be stuck", func(s rig.Status) bool { return s.Retries > 0 || len(slow.Connections(blocked)) > 0 })
			time.Sleep(2 * time.Second) // in which a checkpoint that runs on a timer would be saved
			daemon.Kill()

			locker.Close()
			link.Heal()
			j.Once()
			j.Same("t", rig.Mod("k"))
		})
	}
}

func TestLargeTransactionIsNeverAppliedInPart(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		j := sbtestJob(t, rig.Options{Pair: pair}, rig.Scaled(8000, 50_000))
		j.Tuning["memory"] = "1MiB"
		link := j.Source.Proxy()
		j.Once()

		j.Source.Exec("UPDATE t SET k = k + 1, c = REVERSE(c)")
		hold := j.Hold("window-written")
		link.CutAfter(1 << 20)
		j.Start()
		rig.Eventually(t, "a cut inside the transaction", func() bool { return link.Cuts() == 1 })
		link.CutAfter(1 << 20)
		hold.Crash()
		if link.Cuts() != 2 {
			t.Errorf("%d of 2 cuts happened", link.Cuts())
		}
		if _, differences := j.Diff("t", rig.Mod("k")); len(differences) == 0 {
			t.Error("the kill came after the whole transaction, so it shows nothing")
		}

		j.Once()
		j.Same("t", rig.Mod("k"))
	})
}

func TestSecondDaemonIsRefused(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 10)
	j.Start()
	j.Wait()
	j.Run("run").Expect(3)
	j.Source.Exec("UPDATE t SET k = k + 1")
	settle(j)
}

// The successor runs from a copy of the state, as on another machine, so no file lock protects the targets.
func TestFrozenDaemonCannotWriteWhenItWakes(t *testing.T) {
	t.Parallel()
	for _, point := range []string{"window-folded", "before-commit"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			j := sbtestJob(t, rig.Options{}, 100)
			j.Edit = func(config string) string { return strings.Replace(config, j.Listen, "127.0.0.1:0", 1) }
			j.Once()

			j.Source.Exec("UPDATE t SET c = 'stale'")
			frozen := freezeAndCopyState(t, j, point)
			j.Source.Exec("UPDATE t SET c = 'fresh', k = k + 1; DELETE FROM t WHERE id < 10")
			j.Once()

			j.Source.Exec("CREATE TABLE unsynced LIKE t; INSERT INTO unsynced SELECT * FROM t; UPDATE t SET c = 'later'")
			frozen.Signal(syscall.SIGCONT)
			rig.Eventually(t, "the woken daemon to give up", func() bool { return !frozen.Running() || strings.Contains(frozen.Stderr(), "halted") })
			for i, target := range j.Targets {
				target.Expect("SELECT * FROM t ORDER BY id", j.Source.Rows("SELECT * FROM unsynced WHERE k % 2 = ? ORDER BY id", i)...)
			}
		})
	}
}

// freezeAndCopyState starts a daemon, stops it at a pause point and leaves a copy of its state for a successor.
func freezeAndCopyState(t *testing.T, j *rig.Job, point string) *rig.Process {
	t.Helper()
	hold := j.Hold(point)
	frozen := j.Launch()
	hold.Reached()
	frozen.Signal(syscall.SIGSTOP)
	hold.Release()

	restore := j.BackUpState()
	if err := os.Rename(j.StateDir(), j.StateDir()+".frozen"); err != nil {
		t.Fatal(err)
	}
	restore()
	return frozen
}
