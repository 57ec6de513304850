package e2e

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestTheExamplesFollowACutoverAndARollback(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "follow-mode")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "../examples/follow-mode").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	recipe, err := filepath.Abs("../examples/hooks/reload-proxy.sh")
	if err != nil {
		t.Fatal(err)
	}
	j := fourRowJob(t, rig.Options{})
	j.Settings += fmt.Sprintf("\n  hooks: {switch: '\"%s\" . cp live.conf loaded'}", recipe)
	writeFile(t, j, "source.conf", "one server")
	writeFile(t, j, "targets.conf", "two shards")
	started(j)

	follower := exec.CommandContext(t.Context(), program, "http://"+j.Listen)
	stdout, err := follower.StdoutPipe()
	if err == nil {
		err = follower.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = follower.Wait() })
	lines := bufio.NewScanner(stdout)
	await := func(side string) {
		rig.Eventually(t, "the example to use the "+side, func() bool { return lines.Scan() && lines.Text() == "writing to the "+side })
	}
	await("source")
	j.Must("cutover", "--yes")
	expectFile(t, j, "loaded", "two shards")
	await("targets")
	j.Must("rollback", "--yes")
	expectFile(t, j, "loaded", "one server")
	await("source")
}
