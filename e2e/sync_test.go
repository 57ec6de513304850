package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb"
)

const (
	byK  = "- {name: 't*', shard: {column: k, function: mod}}"
	byID = "- {name: t, shard: {column: id, function: mod}}"
)

// sbtestJob shards one sysbench-shaped table, t, by k.
func sbtestJob(t *testing.T, options rig.Options, rows int) *rig.Job {
	t.Helper()
	j := rig.New(t, options)
	j.Source.Sbtest("t", rows)
	j.Tables = byK
	return j
}

// settle waits for the daemon and compares the table of sbtestJob.
func settle(j *rig.Job) {
	j.Wait()
	j.Same("t", rig.Mod("k"))
}

func only(server *localdb.Server) []*localdb.Server { return []*localdb.Server{server} }

func TestBusyTablesSurviveKills(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		const rows = 3000
		j := sbtestJob(t, rig.Options{Pair: pair, Shards: 3}, rows)
		j.Source.Sbtest("t2", rows)
		j.Tuning["chunk_rows"] = "200"
		load := j.Source.Write(rig.SbtestMix(rows, "t", "t2"), 1, 2)

		_, read := j.StartUntilChunk(4)
		load.Await(30)
		read.Crash()
		if phase := j.Status().Phase; phase != "copying" {
			t.Fatalf("killed in phase %q, want copying", phase)
		}

		j.Tuning["copy_workers"], j.Tuning["round"] = "4", "20ms"
		j.Start()
		j.Wait()
		j.Hold("after-commit").Crash()
		load.Await(30)

		daemon := j.Start()
		load.Await(30)
		load.Stop()
		settle(j)
		j.Same("t2", rig.Mod("k"))
		daemon.Terminate()
	})
}

func TestDemo(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	temporary := t.TempDir()
	j.Env = []string{"TMPDIR=" + temporary}
	demo := j.Spawn("demo", "--json")
	demo.Patience *= 3
	var result struct {
		Transactions int
		Tables       []struct {
			Name        string
			SourceRows  int   `json:"source_rows"`
			ShardRows   []int `json:"shard_rows"`
			Differences int
		}
	}
	demo.Expect(0, "kill -9", "rows copied").JSON(&result)
	if result.Transactions == 0 || len(result.Tables) != 5 {
		t.Fatalf("got %+v", result)
	}
	for _, table := range result.Tables {
		if table.SourceRows == 0 || table.ShardRows[1] == 0 || table.Differences != 0 {
			t.Errorf("got %+v", table)
		}
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestKilledDemoLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	temporary := t.TempDir()
	j.Env = []string{"TMPDIR=" + temporary}
	demo := j.Spawn("demo")
	var pids []string
	rig.Eventually(t, "both servers to run", func() bool {
		pids = nil
		files, _ := filepath.Glob(filepath.Join(temporary, "*", "mysqld.pid"))
		for _, file := range files {
			if pid, _ := os.ReadFile(file); len(pid) > 0 {
				pids = append(pids, strings.TrimSpace(string(pid)))
			}
		}
		return len(pids) == 2
	})
	demo.Kill()
	rig.Eventually(t, "the servers and their files to go", func() bool {
		left, _ := os.ReadDir(temporary)
		// An ended process that nobody has collected has no command line.
		first, _ := os.ReadFile("/proc/" + pids[0] + "/cmdline")
		second, _ := os.ReadFile("/proc/" + pids[1] + "/cmdline")
		return len(left)+len(first)+len(second) == 0
	})
}
