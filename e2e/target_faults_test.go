package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestDeadlockOnATargetIsRetried(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{Shards: 1}, 100)
	target := j.Targets[0]
	j.Start()
	j.Wait()

	// The server rolls back the lighter transaction, so the rival makes itself heavy.
	target.Exec("CREATE TABLE ballast (n INT PRIMARY KEY)")
	rival := target.Session()
	rival.Exec("BEGIN; INSERT INTO ballast SELECT n FROM " + rig.Sequence(1000) + "; SELECT id FROM t WHERE id = 2 FOR UPDATE")
	j.Source.Exec("UPDATE t SET c = 'changed' WHERE id IN (1, 2)")
	rig.Eventually(t, "binsync to hold row 1 and wait for row 2", func() bool {
		return target.Rows("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SELECT c FROM t WHERE id = 1 UNION ALL SELECT 'changed'")[0] == "changed"
	})
	rival.Exec("SELECT id FROM t WHERE id = 1 FOR UPDATE; ROLLBACK")
	settle(j)
}

func TestReadOnlyOrFullTargetHeals(t *testing.T) {
	t.Parallel()
	server := rig.Private(t, "", true, "--innodb-file-per-table=OFF", "--innodb-data-file-path=ibdata1:12M:autoextend:max:30M")
	j := sbtestJob(t, rig.Options{Targets: only(server)}, 100)
	target := j.Targets[0]
	j.Start()
	j.Wait()
	failsWith := func(text string) {
		t.Helper()
		j.Until("the error "+text, func(s rig.Status) bool { return strings.Contains(s.LastError, text) })
	}

	target.Admin("SET GLOBAL read_only = ON")
	j.Source.Exec("UPDATE t SET k = k + 1")
	failsWith("read-only")
	target.Admin("SET GLOBAL read_only = OFF")
	settle(j)

	target.Exec("CREATE TABLE filler (id SERIAL, b LONGBLOB)")
	for full := error(nil); full == nil; {
		_, full = target.Pool.ExecContext(t.Context(), "INSERT INTO filler (b) VALUES (REPEAT('x', 500000))")
	}
	j.Source.Exec("INSERT INTO t SELECT 100 + n, n, SHA2(n, 384), '', NULL FROM " + rig.Sequence(30_000))
	failsWith("is full")
	target.Exec("DROP TABLE filler")
	settle(j)
}

func TestTargetThatLostCommitsHalts(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"stopped", "running"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			j := sbtestJob(t, rig.Options{}, 100)
			j.Once()
			target := j.Targets[1]
			target.Exec("CREATE TABLE old_t AS SELECT * FROM t; CREATE TABLE old_ledger AS SELECT * FROM _binsync_ledger")

			daemon := j.Start()
			j.Source.Exec("UPDATE t SET k = k + 1; DELETE FROM t WHERE id < 10")
			j.Wait()
			if when == "stopped" {
				daemon.Terminate()
			}
			target.Exec(`BEGIN; DELETE FROM t; INSERT INTO t SELECT * FROM old_t;
				DELETE FROM _binsync_ledger; INSERT INTO _binsync_ledger SELECT * FROM old_ledger; COMMIT`)
			j.Source.Exec("UPDATE t SET c = 'after the restore' WHERE id > 90")

			if when == "stopped" {
				j.Run("run", "--once").Expect(3, target.Name, "recopy")
				j.Must("recopy")
				j.Start()
			} else {
				j.Halts(target.Name, "recopy")
				j.Must("recopy")
			}
			settle(j)
		})
	}
}

func TestRowsUpToTheTargetsPacketLimitPass(t *testing.T) {
	t.Parallel()
	const limit = 2 << 20
	server := rig.Private(t, "", true, fmt.Sprint("--max-allowed-packet=", limit))
	for _, infile := range []string{"OFF", "ON"} {
		j := rig.New(t, rig.Options{Targets: only(server)})
		target := j.Targets[0]
		target.Admin(fmt.Sprintf("SET GLOBAL local_infile = %s, GLOBAL max_allowed_packet = %d", infile, limit))
		j.Tables = byID
		// Each of these bytes doubles when it is escaped.
		const insert = "INSERT INTO t VALUES (?, REPEAT(x'5C002709', ? DIV 4))"
		j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB); INSERT INTO t SELECT n, REPEAT('x', 100000) FROM " + rig.Sequence(60))
		j.Source.Exec(insert, 100, limit-1024)
		j.Start()
		j.Wait()
		j.Source.Exec(insert, 101, limit-1024)
		j.Wait()
		j.Same("t", rig.Mod("id"))

		j.Source.Exec(insert, 4711, limit+1024)
		j.Halts("4711", "max_allowed_packet")
		target.Admin(fmt.Sprint("SET GLOBAL max_allowed_packet = ", 2*limit))
		j.Must("resume")
		j.Wait()
		j.Same("t", rig.Mod("id"))
	}
}
