package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
)

func TestVerifyUnderLoad(t *testing.T) {
	if !rig.Full() {
		t.Parallel()
	}
	rows := rig.Scaled(10_000, 2_000_000)
	j := rig.New(t, rig.Options{Shards: 4})
	j.Source.Sbtest("t", rows)
	// The workload leaves negative ids alone.
	j.Source.Exec("INSERT INTO t VALUES (-1, 0, '', '', NULL), (-2, 0, '', '', NULL), (-3, 0, '', '', NULL), (-4, 0, '', '', NULL)")
	j.Tables = shardedByK
	j.Tuning["chunk_rows"] = rig.Scaled("1000", "50000")
	began := time.Now()
	j.Once().Patience = time.Hour
	copying := time.Since(began)
	daemon := j.Start()
	j.Wait()
	idle := verifyFinds(t, j, "")
	t.Logf("%d rows: copy %.1fs, verify %.2fs, count %.2fs", rows, copying.Seconds(), idle.Seconds, verifyFinds(t, j, "--level count").Seconds)

	load := j.Source.Write(rig.SbtestMix(rows, "t"), rig.Scaled([]uint64{1, 2}, []uint64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})...)
	load.Await(20)
	began = time.Now()
	commits, runs, seconds := load.Commits(), rig.Scaled(3, 20), 0.0
	for range runs {
		seconds += verifyFinds(t, j, "").Seconds
	}
	t.Logf("%d verifies under %.0f transactions a second: %.2fs each", runs, float64(load.Commits()-commits)/time.Since(began).Seconds(), seconds/float64(runs))

	j.Targets[0].Exec("DELETE FROM t WHERE id IN (-1, -2); UPDATE t SET c = 'x' WHERE id = -3")
	j.Targets[1].Exec("INSERT INTO t VALUES (-2, 0, '', '', NULL), (-4, 0, '', '', NULL), (2000000000, 1, '', '', NULL)")
	planted := []string{
		"t id=-1 missing dn0", "t id=-2 misplaced dn1 for dn0", "t id=-3 different dn0 c", "t id=-4 duplicated dn1 for dn0", "t id=2000000000 extra dn1",
	}
	verifyFinds(t, j, "", planted...)
	verifyFinds(t, j, "--repair", planted...)
	verifyFinds(t, j, "")
	load.Stop()
	j.Wait()
	j.Same("t", rig.Mod("k"))

	for _, target := range j.Targets {
		target.Exec("UPDATE t SET pad = 'every row'")
	}
	daemon.Terminate()
	daemon = j.Start()
	var report verifyReport
	j.Spawn("verify", "--json").Expect(4).JSON(&report)
	if want := j.Source.Value("SELECT COUNT(*) FROM t"); strconv.Itoa(report.Differences) != want {
		t.Errorf("found %d differences in %s rows", report.Differences, want)
	}
	if runtime.GOOS == "linux" && !rig.Race() {
		peak := peakMegabytes(t, daemon)
		t.Logf("every row differs: %.1fs, at most %d MB", report.Seconds, peak)
		if peak > 128 {
			t.Errorf("the daemon grew to %d MB", peak)
		}
	}
}

func peakMegabytes(t *testing.T, p *rig.Process) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	if err != nil {
		t.Fatal(err)
	}
	kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	return kilobytes >> 10
}

// Rows that never hold still, in each way that the stream can carry them: as logged, by lookup and by cascade.
func TestVerifyJudgesHotRows(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 3})
	j.Source.Exec(`
		CREATE TABLE t (a INT NOT NULL, name VARCHAR(9) NOT NULL, k INT NOT NULL, n INT NOT NULL, PRIMARY KEY (name, a));
		CREATE TABLE orders (id INT PRIMARY KEY, k INT NOT NULL);
		CREATE TABLE items (id INT PRIMARY KEY, order_id INT NOT NULL, u INT UNIQUE, flag INT NOT NULL,
			FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
		INSERT INTO t SELECT n, ELT(1 + n % 5, 'a', 'B', 'c', 'D', '_'), n, 0 FROM ` + rig.Sequence(30))
	j.Tables = shardedByK + `
- {name: orders, shard: {column: k, function: mod}}
- {name: items, parent: {table: orders, column: order_id, references: id}}`
	j.Tuning["chunk_rows"] = "4"
	j.Start()
	j.Wait()
	load := j.Source.Write(func(r *rand.Rand) string {
		return fmt.Sprintf("UPDATE t SET n = n + 1 WHERE name = 'a' AND a = 30; "+[]string{
			"UPDATE t SET k = k + 1, name = IF(%[2]d %% 2, UPPER(name), LOWER(name)) WHERE a = %[1]d",
			"INSERT INTO orders VALUES (%[1]d, %[2]d) ON DUPLICATE KEY UPDATE k = %[2]d; INSERT IGNORE INTO items VALUES (%[2]d, %[1]d, NULL, 0)",
			"UPDATE items SET flag = 1 - flag WHERE id IN (%[1]d, %[2]d)",
			"UPDATE items SET u = NULL WHERE u = %[2]d; UPDATE items SET u = %[2]d WHERE id = %[1]d",
			"DELETE FROM orders WHERE id = %[1]d AND %[2]d < 3",
		}[r.IntN(5)], r.IntN(6), r.IntN(6))
	}, 1, 2, 3)
	for range rig.Scaled(8, 300) {
		load.Await(5)
		verifyFinds(t, j, "")
	}
	j.Targets[1].Exec("INSERT INTO t VALUES (30, 'a', 30, 0)")
	verifyFinds(t, j, "", `t name="a", a=30 duplicated dn1 for dn0`)
	verifyFinds(t, j, "--repair", `t name="a", a=30 duplicated dn1 for dn0`)
	verifyFinds(t, j, "")
}

// The row changes between each two of a trial's steps, and comes back to an earlier value.
func TestVerifyWhileARowChangesUnderItsTrial(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 4)
	j.Source.Exec("CREATE TABLE child (id INT PRIMARY KEY, t_id INT NOT NULL, v INT, KEY (t_id)); INSERT INTO child VALUES (1, 1, 0)")
	j.Tables += "\n- {name: child, parent: {table: t, column: t_id, references: id}}"
	j.Start()
	j.Wait()
	for table, toggle := range map[string]string{"t": "UPDATE t SET k = 5 - k WHERE id = 2", "child": "UPDATE child SET v = 1 - v"} {
		read := j.Hold("verify-read")
		verify := j.Spawn("verify", table)
		read.Reached()
		j.Source.Exec(toggle)
		j.Wait()
		turn := read.Advance("verify-turn")
		j.Source.Exec(toggle)
		trial := turn.Advance("verify-trial")
		j.Source.Exec(toggle)
		trial.Release()
		verify.Expect(0, "no differences")
	}
}
