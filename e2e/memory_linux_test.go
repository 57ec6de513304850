//go:build !race

// The race detector multiplies the memory that these tests measure.

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
)

// memoryJob has the default budget at full size. The small size scales the budget down with the data.
func memoryJob(t *testing.T) *rig.Job {
	t.Helper()
	var options rig.Options
	if rig.Full() {
		large := []string{"--innodb-buffer-pool-size=2G", "--loose-innodb-redo-log-capacity=1G", "--local-infile=ON"}
		options.Source, options.Targets = rig.Private(t, "", true, large...), only(rig.Private(t, "", true, append(large, "--skip-log-bin")...))
	}
	j := rig.New(t, options)
	j.Tables, j.Tuning["memory"] = byID, rig.Scaled("8MiB", "128MiB")
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, body BLOB)")
	return j
}

func staysSmall(t *testing.T, j *rig.Job, daemon *rig.Process) {
	t.Helper()
	started := time.Now()
	j.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", daemon.Pid()))
	if err != nil {
		t.Fatal(err)
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(line, &kib); err != nil {
		t.Fatal(err)
	}
	peak, limit := kib*1024/1e6, rig.Scaled(80, 256)
	t.Logf("peak resident memory %d MB; caught up in %s", peak, time.Since(started).Round(time.Second))
	if peak >= limit {
		t.Errorf("the limit is %d MB", limit)
	}
	j.Same("t", rig.Mod("id"))
}

// insertMegabytes adds rows of 10 kB, with ids above after.
func insertMegabytes(after, megabytes int) string {
	return fmt.Sprintf("INSERT INTO t SELECT %d + n, n, REPEAT(SHA2(n, 256), 157) FROM %s", after, rig.Sequence(megabytes*100))
}

func TestMemoryWithAHugeTransaction(t *testing.T) {
	j := memoryJob(t)
	daemon := j.Start()
	j.Wait()
	j.Source.Exec(insertMegabytes(0, rig.Scaled(100, 2150)))
	staysSmall(t, j, daemon)
}

func TestMemoryWithALongBacklog(t *testing.T) {
	j := memoryJob(t)
	j.Once()
	const batch = 1000
	rows := rig.Scaled(200_000, 2_500_000)
	session := j.Source.Session()
	session.Exec("CREATE TABLE numbers AS SELECT n FROM " + rig.Sequence(batch))
	for pass := range rig.Scaled(2, 4) {
		for after := 0; after < rows; after += batch {
			if pass == 0 {
				session.Exec("INSERT INTO t SELECT ? + n, n, 'small' FROM numbers", after)
			} else {
				session.Exec("UPDATE t SET n = n + 1 WHERE id > ? AND id <= ?", after, after+batch)
			}
		}
	}
	staysSmall(t, j, j.Start())
}

func TestMemoryWithAStalledTarget(t *testing.T) {
	j := memoryJob(t)
	daemon := j.Start()
	j.Wait()
	locker := j.Targets[1].Session()
	locker.Exec("LOCK TABLES t WRITE")
	for i := range rig.Scaled(100, 600) {
		j.Source.Exec(insertMegabytes(i*100, 1))
	}
	locker.Close()
	staysSmall(t, j, daemon)
}

func TestMemoryWithACopyOfWideRows(t *testing.T) {
	j := memoryJob(t)
	j.Source.Exec(insertMegabytes(0, rig.Scaled(100, 600)))
	staysSmall(t, j, j.Start())
}
