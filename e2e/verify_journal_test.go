package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func awaitVerifyStatus(t *testing.T, j *rig.Job, what string, done func(verifyStatus) bool) {
	t.Helper()
	rig.Eventually(t, what, func() bool { return done(verifyStatusOf(j)) })
}

func TestVerifyResumesAndKeepsItsFindings(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 3000)
	j.Tuning["chunk_rows"] = "1100"
	daemon := j.Start()
	j.Wait()
	// Enough for a trial, and so a save, after the first range.
	j.Targets[0].Exec("UPDATE t SET a = 'x' WHERE id <= 1000 OR id = 3000")
	j.Targets[1].Exec("UPDATE t SET a = 'x' WHERE id <= 1000")
	saved := j.Hold("verify-saved")
	interrupted := j.Spawn("verify")
	saved.Reached()
	daemon.Kill()
	saved.Release()
	interrupted.Expect(1)
	if s := verifyStatusOf(j); s.Passed || s.Differences != 1000 {
		t.Fatalf("after the crash: %+v", s)
	}

	j.Start()
	report, found := runVerify(t, j, 4)
	if !report.Resumed || report.Rows != 3000 || report.Differences != 1001 || len(slices.Compact(found)) != 1001 || len(found) != 1001 {
		t.Fatalf("resumed: %+v with %d lines", report, len(found))
	}
	if s := verifyStatusOf(j); s.Passed || s.RowsCompared != 2000 {
		t.Fatalf("after resuming: %+v", s)
	}

	for _, target := range j.Targets {
		target.Exec("UPDATE t SET a = 'ab'")
	}
	verifyFinds(t, j, "--level count")
	if verifyStatusOf(j).Passed {
		t.Fatal("a count cleared differences in values")
	}
	verifyFinds(t, j, "")
	if s := verifyStatusOf(j); !s.Passed || s.Differences != 0 {
		t.Fatalf("after a clean verify: %+v", s)
	}
}

func TestVerifyIsVoidedByARecopyOrASchemaChange(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 10)
	j.Source.Exec("CREATE TABLE other (id INT PRIMARY KEY)")
	j.Tables += "\n- {name: other, global: true}"
	j.Start()
	voided := func(when string) {
		t.Helper()
		if s := verifyStatusOf(j); s.Passed || !slices.Equal(s.Unverified, []string{"t"}) {
			t.Fatalf("%s: %+v", when, s)
		}
	}
	verifyFinds(t, j, "other")
	verifyFinds(t, j, "--columns a")
	voided("before a full verify")
	verifyFinds(t, j, "t")
	if !verifyStatusOf(j).Passed {
		t.Fatal("both tables have passed, and the job has not")
	}
	j.Must("recopy", "t")
	voided("after a recopy")
	verifyFinds(t, j, "")
	j.Source.Exec("ALTER TABLE t ADD c INT DEFAULT 1")
	j.Wait()
	voided("after an ALTER")

	// One that arrives during a verify starts the table over.
	read := j.Hold("verify-read")
	verify := j.Spawn("verify")
	read.Reached()
	j.Source.Exec("ALTER TABLE t DROP a; UPDATE t SET c = 2")
	j.Targets[0].Exec("INSERT INTO t (id, k) VALUES (99, 0)")
	read.Release()
	verify.Expect(4, "t (id=99): extra on dn0.t", ": 1 difference.")
}

// skewWrites makes a target store other values than binsync writes, as a fault in the stream would.
func skewWrites(target *rig.DB) {
	target.Exec("CREATE TRIGGER skew BEFORE INSERT ON t FOR EACH ROW SET NEW.b = IF(NEW.a = 'skew', 'skewed', NEW.b)")
}

func TestVerifyRechecksWhatChanged(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 1000)
	j.Source.Exec("INSERT INTO t VALUES (1000000, 0, '', ''), (1000001, 0, '', '')")
	j.Settings = "verify: {interval: 100ms, rows_per_second: 0}"
	daemon := j.Start()
	verifyFinds(t, j, "")
	skewWrites(j.Targets[0])
	j.Source.Exec("UPDATE t SET a = 'skew' WHERE id IN (2, 3)")
	awaitVerifyStatus(t, j, "the finding", func(s verifyStatus) bool { return s.Differences == 1 && !s.Passed && s.ChangedKeys == 0 })
	if _, metrics := j.Get("/metrics"); !strings.Contains(metrics, `binsync_verify_differences{name="`+j.Name+`"} 1`) {
		t.Errorf("the finding is not in the metrics:\n%s", metrics)
	}
	j.Must("status").Expect(0, "rows that differ: 1 in t")
	j.Source.Exec("UPDATE t SET a = 'fine' WHERE id = 2")
	awaitVerifyStatus(t, j, "the row to pass", func(s verifyStatus) bool { return s.Passed && s.ChangedKeys == 0 })
	daemon.Terminate()
	j.Targets[0].Exec("DROP TRIGGER skew")

	// A restart loses the changed keys, and keeps their ranges.
	j.Settings = "verify: {interval: 0s}"
	daemon = j.Start()
	j.Source.Exec("UPDATE t SET a = 'new' WHERE id = 1000000")
	j.Wait()
	daemon.Kill()
	j.Targets[0].Exec("UPDATE t SET a = 'wrong' WHERE id = 1000000")
	if s := verifyStatusOf(j); !s.Passed || s.ChangedRanges != 1 {
		t.Fatalf("after the crash: %+v", s)
	}
	j.Settings = "verify: {interval: 100ms, rows_per_second: 5}" // too slow for the scan of the whole table to get there
	j.Start()
	awaitVerifyStatus(t, j, "the range's recheck", func(s verifyStatus) bool { return s.Differences == 1 && s.ChangedRanges == 0 })
}

func TestVerifyRepairsInTheBackground(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 10)
	j.Settings = "verify: {interval: 100ms, repair: true}"
	j.Start()
	j.Wait()
	j.Targets[0].Exec("DELETE FROM t WHERE id = 2")
	awaitVerifyStatus(t, j, "the repair", func(s verifyStatus) bool { return s.RowsRepaired == 1 && s.Passed })
	j.Same("t", rig.Mod("k"))
}

func TestVerifyKeepsUpWithMoreChangesThanItCanHold(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 3000)
	j.Tuning["memory"] = "1MiB" // for 1,200 keys
	allowCutover(j)
	j.Start()
	verifyFinds(t, j, "")
	j.Source.Exec("UPDATE t SET a = 'few' WHERE id <= 900")
	j.Wait()
	awaitVerifyStatus(t, j, "the early recheck", func(s verifyStatus) bool { return s.RowsCompared >= 3600 && s.ChangedKeys < 600 })

	j.Source.Exec("UPDATE t SET a = 'all'")
	j.Wait()
	if s := verifyStatusOf(j); !s.Passed || s.ChangedRanges != 1 {
		t.Fatalf("after the overflow: %+v", s)
	}
	j.Targets[0].Exec("UPDATE t SET a = 'wrong' WHERE id = 2")
	j.Run("cutover", "--yes").Expect(4, "1 difference")
}
