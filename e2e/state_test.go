package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestDamagedStateIsRefused(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 100)
	j.Once()
	restore := j.BackUpState()
	good, err := os.ReadFile(j.StatePath())
	if err != nil {
		t.Fatal(err)
	}
	j.Source.Exec("UPDATE t SET c = 'changed'")

	headers := 2 * os.Getpagesize()
	for name, content := range map[string][]byte{
		"empty":       nil,
		"text":        []byte("not a state file"),
		"cut short":   good[:headers+100],
		"overwritten": append(good[:headers:headers], bytes.Repeat([]byte{0xA5}, len(good)-headers)...),
		"one value":   bytes.ReplaceAll(good, []byte("binlog.0"), []byte("binlog.1")),
	} {
		if err := os.WriteFile(j.StatePath(), content, 0o600); err != nil {
			t.Fatal(err)
		}
		if run := j.Run("run", "--once"); run.ExitCode() != 3 {
			t.Errorf("%s: want exit code 3 from %s", name, run)
		}
	}
	for _, target := range j.Targets {
		target.Expect("SELECT id FROM t WHERE c = 'changed'")
	}

	restore()
	j.Once()
	j.Same("t", rig.Mod("k"))

	// That run has left the backup out of date. Without any state, a recopy starts over.
	j.Source.Exec("DELETE FROM t WHERE id < 10")
	restore()
	j.Run("run", "--once").Expect(3, "out of date", "recopy")
	if err := os.RemoveAll(j.StateDir()); err != nil {
		t.Fatal(err)
	}
	j.Run("run", "--once").Expect(3, "recopy")
	j.Must("recopy")
	j.Once()
	j.Same("t", rig.Mod("k"))
}
