package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/binsync/binsync/e2e/rig"
)

// A file size limit fails the daemon's writes as a full disk does, and needs no root.
func TestFullStateDiskHeals(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 10_000)
	j.Tuning["memory"] = "1MiB"
	daemon := j.Start()
	j.Wait()
	limitFiles := func(size uint64) {
		t.Helper()
		if err := unix.Prlimit(daemon.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	// The first needs only a checkpoint; the second needs the spool too.
	for _, change := range []string{"UPDATE t SET k = k + 1 WHERE id < 10", "UPDATE t SET k = k + 1"} {
		before := j.Status().Retries
		limitFiles(1)
		j.Source.Exec(change)
		j.Until("the failed write to show", func(s rig.Status) bool { return s.Retries > before && s.LastError != "" })
		limitFiles(unix.RLIM_INFINITY)
		settle(j)
	}
}
