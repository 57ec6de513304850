package e2e

import (
	"fmt"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestSourceRestartsAndPurges(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		if pair.Source != pair.Target {
			return
		}
		j := sbtestJob(t, rig.Options{Pair: pair, Source: rig.Private(t, pair.Source, !pair.NoGTID)}, 500)
		load := j.Source.Write(rig.SbtestMix(500, "t"), 1)
		daemon := j.Start()
		j.Wait()

		j.Source.Server.Kill()
		j.Source.Restart()
		load.Await(20)
		load.Stop()
		settle(j)
		daemon.Terminate()

		j.Source.Exec("UPDATE t SET k = k + 1; DELETE FROM t WHERE id < 50")
		j.Source.PurgeBinlogs()
		j.Source.Exec("UPDATE t SET c = 'after the gap' WHERE id > 400")
		j.Run("run", "--once").Expect(3, "recopy")
		for _, target := range j.Targets {
			target.Expect("SELECT id FROM t WHERE c = 'after the gap'")
		}

		j.Must("recopy")
		j.Once()
		j.Same("t", rig.Mod("k"))
	})
}

func TestPurgeDuringAPauseHalts(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{Source: rig.Private(t, "", false)}, 100)
	link := j.Source.Proxy()
	j.Start()
	j.Wait()
	j.Must("pause")
	link.Down()
	j.Source.KillConnections("TRUE")
	j.Source.Exec("UPDATE t SET k = k + 1")
	j.Source.PurgeBinlogs()
	link.Heal()

	j.Run("resume")
	j.Halts("recopy")
	j.Must("recopy")
	settle(j)
}

func TestFailover(t *testing.T) {
	t.Parallel()
	rig.NeedsMySQL(t)
	j := sbtestJob(t, rig.Options{Source: rig.Private(t, "", true)}, 500)
	primary, link := j.Source.Server, j.Source.Proxy()
	replica := j.Source.Replica()
	load := j.Source.Write(rig.SbtestMix(500, "t"), 1)
	daemon := j.Start()
	j.Wait()

	// The promoted replica has transactions that binsync has not seen, from the old primary and of its own.
	link.Down()
	load.Await(20)
	load.Stop()
	replica.Promote()
	j.Source.Use(replica.Server)
	j.Source.Exec("UPDATE t SET k = k + 1 WHERE id < 100")
	link.Redirect(replica.Server.Addr)
	link.Heal()
	settle(j)

	// A gap in a GTID set is filled later.
	const numbered = "SET gtid_next = 'aaaaaaaa-1111-2222-3333-bbbbbbbbbbbb:%d'; INSERT INTO t VALUES (100%[1]d, %[1]d, '', '', NULL)"
	j.Source.Exec(fmt.Sprintf(numbered, 1))
	j.Source.Exec(fmt.Sprintf(numbered, 3))
	j.Wait()
	daemon.Terminate()
	j.Source.Exec(fmt.Sprintf(numbered, 2))
	j.Start()
	settle(j)

	// The old primary lacks transactions that are on the targets.
	link.Redirect(primary.Addr)
	j.Source.Use(primary)
	j.Halts("recopy")
	j.Must("recopy")
	settle(j)
}

// Without GTIDs a position means nothing on another server, even one that has a file of that name and length.
func TestAnotherServerAtTheSameAddressHalts(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{Source: rig.Private(t, "", false)}, 100)
	link := j.Source.Proxy()
	j.Once()

	other := j.AddSource(j.Source.Name, rig.Private(t, "", false))
	j.Sources = j.Sources[:1]
	other.Exec("FLUSH BINARY LOGS")
	other.Sbtest("t", 200)
	link.Redirect(other.Server.Addr)
	j.Run("run", "--once").Expect(3, "recopy")
	j.Same("t", rig.Mod("k"))
}
