package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func writeFile(t *testing.T, j *rig.Job, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(j.Dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCutoverHooks(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Settings += "\n  hooks: {before_fence: sh before, switch: sh switch, timeout: 2s}"
	daemon := started(j)

	writeFile(t, j, "before", `echo "not now, $DB_PASSWORD"; exit 7`)
	j.Run("cutover", "--yes").Expect(3, "before_fence hook failed", "exit status 7", "not now, ***")
	expectUnswitched(t, j)

	writeFile(t, j, "before", "")
	writeFile(t, j, "switch", "sleep 60")
	j.Run("cutover", "--yes").Expect(3, "did not end within 2s", "`binsync cutover` again", "`binsync rollback`")
	daemon.Kill()
	j.Start()
	j.Halts("the source stays fenced")
	expectMode(t, j, "switching", "none")
	if hasTable(j.Source, "t") {
		t.Error("the source is not fenced")
	}
	j.Run("finish", "--yes").Expect(3, "`binsync cutover` again")

	// The hook may have moved the application, whose writes a rollback must keep.
	j.Targets[0].Exec("INSERT INTO t (id) VALUES (6)")
	writeFile(t, j, "switch", "false")
	j.Run("rollback", "--yes").Expect(3, "the targets stay fenced", "`binsync rollback` again")
	if hasTable(j.Targets[0], "t") {
		t.Error("the targets are not fenced")
	}
	writeFile(t, j, "switch", `echo "$BINSYNC_JOB $BINSYNC_HOOK $BINSYNC_COMMAND $BINSYNC_FROM $BINSYNC_TO $BINSYNC_SOURCES" > heard`)
	j.Must("rollback", "--yes")
	expectFile(t, j, "heard", fmt.Sprintf("%s switch rollback targets source old %s %s\n", j.Name, j.Source.Addr, j.Source.Database))
	j.Source.Expect("SELECT MAX(id) FROM t", "6")
	j.Run("rollback", "--yes").Expect(0, "Nothing was left to do")
	expectUnswitched(t, j)

	writeFile(t, j, "switch", "false")
	j.Run("cutover", "--yes").Expect(3, "switch hook failed")
	writeFile(t, j, "switch", "")
	j.Must("cutover", "--yes")
	expectMode(t, j, "dual-write-read-new", "targets")
	j.Run("cutover", "--yes").Expect(0, "Nothing was left to do")
}

func TestModeLongPolling(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	started(j)
	for query, want := range map[string]int{"since=nonsense": 400, "wait=soon": 400, "wait=1h": 400, "wait=10ms": 200, "since=old": 200} {
		if code, body := j.Get("/v1/mode?" + query); code != want || code == http.StatusOK && body != modeJSON("dual-write-read-old", "source") {
			t.Errorf("%s: %d %s", query, code, body)
		}
	}
	hold := j.Hold("fence-set")
	j.Spawn("cutover", "--yes", "--timeout=60s")
	if _, body := j.Get("/v1/mode?since=dual-write-read-old&wait=80s"); body != modeJSON("switching", "none") {
		t.Errorf("got %s", body)
	}
	hold.Release()
	if _, body := j.Get("/v1/mode?since=switching&wait=80s"); body != modeJSON("dual-write-read-new", "targets") {
		t.Errorf("got %s", body)
	}
}

func TestAnExternalFence(t *testing.T) {
	t.Parallel()
	j := fourRowJob(t, rig.Options{})
	j.Settings += "\n  fence: external"
	started(j)

	cutover := j.Spawn("cutover", "--yes", "--timeout=60s")
	session := j.Source.Session()
	rig.Eventually(t, "the cutover to give up", func() bool {
		session.Exec("UPDATE t SET n = n + 1 WHERE id = 1")
		return !cutover.Running()
	})
	cutover.Expect(3, "writes still arrive")
	expectUnswitched(t, j)

	session.Exec("BEGIN; UPDATE t SET n = 77 WHERE id = 1")
	j.Must("cutover", "--yes", "--timeout=60s")
	j.Targets[0].Exec("INSERT INTO t (id) VALUES (6)")
	j.Wait()
	j.Same("t", rig.Mod("id"))
	session.Exec("COMMIT")
	j.Until("the late write to be noticed", func(s rig.Status) bool { return s.Halt != nil })
	j.Halts("was written to after the switch")

	j.Targets[1].Exec("UPDATE t SET n = 77 WHERE id = 1")
	j.Must("resume")
	j.Must("rollback", "--yes", "--timeout=60s")
	expectUnswitched(t, j)
}
