package e2e

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/proxy"
	"github.com/binsync/binsync/e2e/rig"
)

func TestCutoverGivesUpBehindALongTransaction(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Source.GrantGlobal("PROCESS")
	j.Settings += "\n  hooks: {abandoned: 'echo $BINSYNC_COMMAND > abandoned'}"
	started(j)
	reader := j.Source.Session()
	reader.Exec("BEGIN; SELECT * FROM t")
	j.Run("cutover", "--yes", "--timeout=2s").Expect(1, "did not finish within 2s", "nothing has changed", "has had a transaction open")
	expectFile(t, j, "abandoned", "cutover\n")
	reader.Exec("COMMIT")
	expectUnswitched(t, j)
}

func TestAQueuedFenceDoesNotOutliveTheDaemon(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	link := j.Source.Proxy()
	daemon := started(j)
	reader := j.Source.Session()
	reader.Exec("BEGIN; SELECT * FROM t")
	cutover := j.Spawn("cutover", "--yes", "--timeout=60s")
	awaitQueuedFence(t, j.Source)
	link.HalfOpen() // the server never hears that its client has gone
	daemon.Kill()
	cutover.Expect(1, "binsync status")
	j.Start()
	reader.Exec("COMMIT")
	j.Wait()
	expectUnswitched(t, j)
}

func TestCutoverSurvivesLostConnections(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	source, target := j.Source.Proxy(), j.Targets[0].Proxy()
	j.Edit = func(config string) string {
		return strings.ReplaceAll(config, "/"+j.Source.Database+"\n", "/"+j.Source.Database+"\n    tls: {mode: disabled}\n")
	}
	started(j)

	source.CutOn("RENAME TABLE")
	j.Run("cutover", "--yes").Expect(1, "nothing has changed")
	expectUnswitched(t, j)

	// A target that hangs does not keep the fence up.
	hold := j.Hold("fence-recorded")
	cutover := j.Spawn("cutover", "--yes", "--timeout=2s")
	hold.Reached()
	target.Stall()
	j.Source.Exec("UPDATE t SET n = 5")
	hold.Release()
	cutover.Expect(1, "nothing has changed")
	expectMode(t, j, "dual-write-read-old", "source")
	target.Heal()
	expectUnswitched(t, j)

	// A source that is out of reach stays fenced, and the application waits, until it is back.
	hold = j.Hold("fence-set")
	cutover = j.Spawn("cutover", "--yes", "--timeout=2s")
	hold.Reached()
	source.Down()
	hold.Release()
	cutover.Expect(1, "not lifted yet")
	expectMode(t, j, "switching", "none")
	for _, command := range []string{"pause", "recopy", "abort"} {
		j.Run(command).Expect(map[bool]int{true: 3, false: 1}[command == "pause"])
	}
	source.Heal()
	if _, mode := j.Get("/v1/mode?since=switching"); mode != modeJSON("dual-write-read-old", "source") {
		t.Fatalf("the long poll returned %s", mode)
	}
	expectUnswitched(t, j)
}

func TestConnectionsCutAtEachStep(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	links := []*proxy.Proxy{j.Source.Proxy(), j.Targets[0].Proxy(), j.Targets[1].Proxy()}
	started(j)
	id := 4
	for _, point := range []string{"before-fence", "fence-recorded", "fence-set", "fence-drained", "switch-prepared", "switch-committed"} {
		for _, step := range []struct {
			command string
			from    *rig.DB
		}{{"cutover", j.Source}, {"rollback", j.Targets[0]}} {
			id += 2
			step.from.Exec("INSERT INTO t (id) VALUES (?)", id)
			hold := j.Hold(point)
			client := j.Spawn(step.command, "--yes", "--timeout=60s")
			hold.Reached()
			for _, link := range links {
				link.Cut()
			}
			hold.Release()
			rig.Eventually(t, "the command to end", func() bool { return !client.Running() })
			j.Wait()
			if onSource := j.Status().Mode == "dual-write-read-old"; onSource != hasTable(j.Source, "t") || !hasTable(j.Targets[0], "t") {
				t.Fatalf("%s, cut at %s: the mode is %s, the source has %v and a target %v", step.command, point, j.Status().Mode, j.Source.Tables(), j.Targets[0].Tables())
			}
			j.Must(step.command, "--yes", "--timeout=60s")
		}
	}
	j.Wait()
	if rows := j.Same("t", rig.Mod("id")); rows != 16 {
		t.Errorf("%d rows, want 16", rows)
	}
}

func TestAnInterruptedCutoverLiftsItsFence(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	daemon := started(j)
	reader := j.Source.Session()
	reader.Exec("BEGIN; SELECT * FROM t")
	cutover := j.Spawn("cutover", "--yes", "--timeout=60s")
	awaitQueuedFence(t, j.Source)
	cutover.Kill()
	j.Until("the cutover to end", func(s rig.Status) bool { return s.Phase == "streaming" })

	j.Spawn("cutover", "--yes", "--timeout=60s")
	awaitQueuedFence(t, j.Source)
	daemon.Terminate()
	reader.Exec("COMMIT")
	j.Source.Exec("INSERT INTO t (id) VALUES (5)")
	if phase := j.Status().Phase; phase != "streaming" {
		t.Errorf("the daemon stopped in phase %s", phase)
	}
	started(j)
	expectUnswitched(t, j)
}

func TestAFenceLiftedByHand(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	daemon := started(j)
	var plan struct{ Lift []struct{ SQL string } }
	j.Must("cutover", "--dry-run", "--json").JSON(&plan)
	hold := j.Hold("fence-drained")
	j.Spawn("cutover", "--yes")
	hold.Reached()
	daemon.Kill()
	hold.Release()
	j.Source.Exec(plan.Lift[0].SQL + "INSERT INTO t (id) VALUES (5)")
	started(j)
	expectUnswitched(t, j)
}

func TestCutoverWaitsForPreparedXA(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{Source: rig.Private(t, "", true)})
	started(j)
	session := j.Source.Session()
	session.Exec("XA START 'late'; INSERT INTO t (id) VALUES (7); XA END 'late'; XA PREPARE 'late'")
	j.Run("cutover", "--yes", "--timeout=1s").Expect(3, `XA transaction "late"`)
	session.Exec("XA COMMIT 'late'")
	j.Must("cutover", "--yes")
	j.Targets[1].Expect("SELECT id FROM t ORDER BY id", "1", "3", "7")
}
