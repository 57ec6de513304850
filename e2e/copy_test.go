package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

// Each cursor passes through the state file, since the daemon is killed at every second chunk.
func TestCopyResumesAtExtremeKeys(t *testing.T) {
	t.Parallel()
	for keyType, keys := range map[string]string{
		"BIGINT":                    "(-9223372036854775808), (-4), (0), (9223372036854775806), (9223372036854775807)",
		"BIGINT UNSIGNED":           "(0), (9223372036854775807), (9223372036854775808), (18446744073709551614), (18446744073709551615)",
		"VARCHAR(9) CHARSET latin1": `(''), ('\0'), ('a'), (x'E9FF'), ('\\')`,
		"VARBINARY(9)":              "(''), (x'00'), (x'0000'), (x'FF'), (x'FFFE')",
	} {
		t.Run(keyType, func(t *testing.T) {
			t.Parallel()
			j := rig.New(t, rig.Options{Shards: 1})
			j.Source.Exec("CREATE TABLE t (id " + keyType + " PRIMARY KEY); INSERT INTO t VALUES " + keys)
			j.Tables, j.Tuning["chunk_rows"] = "- name: t", "1"
			for range 4 {
				_, read := j.StartUntilChunk(2)
				read.Crash()
			}
			if copied := j.Status().Tables[0].RowsCopied; copied != 4 {
				t.Errorf("four runs of one chunk copied %d rows", copied)
			}
			j.Once()
			if rows := j.Same("t", rig.Global); rows != 5 {
				t.Errorf("compared %d rows", rows)
			}
		})
	}
}

func TestChunksOfACompositeKeyReadOnlyTheirRows(t *testing.T) {
	t.Parallel()
	rows := rig.Scaled(20_000, 1_000_000)
	j := rig.New(t, rig.Options{Source: rig.Private(t, "", true)})
	j.Source.Exec("CREATE TABLE t (a INT, b INT, c INT, PRIMARY KEY (a, b), KEY (c)); INSERT INTO t SELECT 1, n, -n FROM " + rig.Sequence(rows))
	j.Tables, j.Tuning["chunk_rows"] = "- {name: t, shard: {column: b, function: mod}}", strconv.Itoa(rows/50)
	reads := func() (total int) {
		for _, row := range j.Source.Rows("SHOW GLOBAL STATUS LIKE 'Handler_read%'") {
			_, value, _ := strings.Cut(row, "|")
			n, _ := strconv.Atoi(value)
			total += n
		}
		return total
	}
	before := reads()
	j.Once()
	// Chunks that scanned from the start of the table would read each row 25 times.
	if read := reads() - before; read < rows || read > 4*rows {
		t.Errorf("the source read %d rows to copy %d", read, rows)
	}
	j.Same("t", rig.Mod("b"))
}

func TestResumeDoesNotReviveADeletedRow(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 1000)
	j.Tuning["chunk_rows"] = "100"
	_, read := j.StartUntilChunk(3)
	read.Advance("chunk-written").Crash()
	j.Source.Exec("DELETE FROM t WHERE id % 10 = 0; UPDATE t SET k = k + 1 WHERE id % 10 = 1")
	j.Once()
	if rows := j.Same("t", rig.Mod("k")); rows != 900 {
		t.Errorf("compared %d rows", rows)
	}
}

func TestABrokenReadIsNotTheEndOfTheTable(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 10_000)
	j.Tuning["chunk_rows"] = "2000"
	link := j.Source.Proxy()

	link.CutOn(" DESC") // the query for the greatest key
	_, read := j.StartUntilChunk(1)
	link.CutAfter(50_000) // inside a later chunk's rows
	read.Release()
	j.Up()
	settle(j)
	if link.Cuts() != 2 {
		t.Errorf("%d of 2 cuts happened", link.Cuts())
	}
}

// A commit is in the binlog before a SELECT can see it. Neither the start nor a chunk may lose it in that gap.
func TestCommitsThatAreLoggedButNotYetVisible(t *testing.T) {
	t.Parallel()
	// binsync may rightly wait for the commit, so it gets a moment in which to go wrong.
	const moment = 700 * time.Millisecond
	for _, version := range dbtest.Versions() {
		for _, gtid := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/gtid=%t", dbtest.Binary(t, version).Version, gtid), func(t *testing.T) {
				t.Parallel()
				j := sbtestJob(t, rig.Options{Pair: rig.Pair{Target: version}, Source: rig.Private(t, version, gtid)}, 300)
				j.Tuning["chunk_rows"], j.Tuning["copy_workers"], j.Tuning["round"] = "100", "1", "1ns"

				finish := j.Source.CommitInvisibly("INSERT INTO t VALUES (500, 1, 'at the start', '', NULL)")
				read := j.Hold("chunk-read")
				position := j.Hold("start-position")
				j.Launch()
				rig.Eventually(t, "the start to have a position, or to wait for one", func() bool {
					return position.IsReached() || len(j.Source.Connections("info LIKE 'FLUSH%'")) > 0
				})
				position.Release()
				time.Sleep(moment)
				finish()

				read.Reached()
				finish = j.Source.CommitInvisibly("UPDATE t SET c = 'ahead of the copy', k = k + 1 WHERE id IN (150, 250)")
				read.Release()
				time.Sleep(moment)
				finish()

				j.Up()
				settle(j)
			})
		}
	}
}

func TestALookedUpChildKeepsOnlyItsJoinIndexDuringTheCopy(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 2})
	j.Source.Exec(`CREATE TABLE p (id INT PRIMARY KEY, k INT); CREATE TABLE c (id INT PRIMARY KEY, pid INT, n INT, KEY by_parent (pid), KEY by_n (n));
		INSERT INTO p SELECT n, n FROM ` + rig.Sequence(200) + `; INSERT INTO c SELECT id, id, id FROM p; ANALYZE TABLE c`)
	j.Tables = `
		- {name: p, shard: {column: k, function: mod}}
		- {name: c, parent: {table: p, column: pid, references: id}}`
	j.Tuning["chunk_rows"] = "50"
	const indexes = "SELECT index_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'c' AND non_unique ORDER BY 1"
	hold := j.Hold("start-provisioned")
	j.Launch()
	hold.Reached()
	j.Targets[0].Expect(indexes, "by_parent")
	hold.Release()
	j.Wait()
	j.Targets[0].Expect(indexes, "by_n", "by_parent")
	j.Same("c", rig.Mod("pid"))
}
