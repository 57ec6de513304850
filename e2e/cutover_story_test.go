package e2e

import (
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestBankThroughCutoverRollbackCutoverAndFinish(t *testing.T) {
	t.Parallel()
	for _, pair := range rig.Pairs() {
		if pair.Source == "8.0" && pair.Target != "8.0" {
			continue
		}
		t.Run(pair.String(), func(t *testing.T) {
			t.Parallel()
			j := bankJob(t, rig.Options{Pair: pair})
			j.Start()
			j.Wait()
			b := openBank(t, j)
			b.on("source")

			commit := b.leaveOpen("source")
			cutover := j.Spawn("cutover", "--yes", "--timeout=60s")
			awaitQueuedFence(t, j.Source)
			commit()
			cutover.Expect(0, "write pause", "triggers")
			b.on("targets")
			j.Must("verify")

			commit = b.leaveOpen("targets")
			b.rollBack(func() {
				awaitQueuedFence(t, j.Targets[1])
				commit()
			})
			j.Source.Expect("SELECT trigger_name, event_object_table FROM information_schema.triggers WHERE trigger_schema = DATABASE()", "stamp|transfers")

			j.Must("cutover", "--yes", "--timeout=60s")
			b.on("targets")
			b.audit(j.Targets...)
			j.Run("finish", "--yes").Expect(0, "_binsync_fenced_accounts", "old-triggers.sql")
			expectMode(t, j, "new", "targets")
			j.Source.Expect("SHOW TABLES", "_binsync_fenced_accounts", "_binsync_fenced_transfers")
			for _, target := range j.Targets {
				target.Expect("SHOW TABLES", "accounts", "transfers")
			}
			j.Source.Exec("RENAME TABLE _binsync_fenced_accounts TO accounts, _binsync_fenced_transfers TO transfers")
			j.Same("accounts", rig.Mod("id"))
			j.Same("transfers", rig.Mod("payer"))
		})
	}
}

func TestBankThroughACrashAtEachStep(t *testing.T) {
	t.Parallel()
	j := bankJob(t, rig.Options{})
	j.Settings += "\n  hooks: {switch: 'echo $BINSYNC_TO > side'}"
	daemon := j.Start()
	j.Wait()
	b := openBank(t, j)
	crash := func(command, point string) {
		t.Helper()
		t.Log(command, "killed at", point)
		hold := j.Hold(point)
		client := j.Spawn(command, "--yes", "--timeout=60s")
		hold.Reached()
		daemon.Kill()
		hold.Release()
		rig.Eventually(t, "the command to end", func() bool { return !client.Running() })
		// Before the first fence, the targets are as open as any copy is.
		if fenceSet := command != "cutover" || point != "before-fence" && point != "fence-recorded"; fenceSet && hasTable(j.Source, "accounts") {
			for _, target := range j.Targets {
				if hasTable(target, "accounts") {
					t.Fatalf("%s and the source can both be written to", target.Name)
				}
			}
		}
	}
	restart := func(side, phase string) {
		t.Helper()
		linger := j.Hold("rollback-linger")
		daemon = j.Start()
		b.on(side)
		linger.Release()
		j.Until("phase "+phase, func(s rig.Status) bool { return s.Phase == phase })
		j.Wait()
	}
	uncommitted := []string{"before-fence", "fence-recorded", "fence-set", "fence-drained", "switch-prepared"}

	for _, point := range uncommitted {
		crash("cutover", point)
		restart("source", "streaming")
	}
	crash("cutover", "switch-committed")
	restart("targets", "switched")
	for _, point := range uncommitted {
		crash("rollback", point)
		restart("targets", "switched")
	}
	for _, points := range [][2]string{{"switch-committed", "step-done"}, {"triggers-restored", "triggers-dropped"}, {"step-done"}, {"rollback-linger"}} {
		crash("rollback", points[0])
		restart("source", "streaming")
		expectFile(t, j, "side", "source\n")
		if points[1] == "" {
			j.Must("cutover", "--yes", "--timeout=60s")
		} else {
			crash("cutover", points[1])
			restart("targets", "switched")
		}
		expectFile(t, j, "side", "targets\n")
	}
	b.on("targets")
	j.Must("verify")
	crash("finish", "finish-recorded")
	restart("targets", "finished")
	b.audit(j.Targets...)
}
