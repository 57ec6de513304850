package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func awaitReport(t *testing.T, j *rig.Job, text string) {
	t.Helper()
	rig.Eventually(t, "the status to show "+text, func() bool {
		_, body := j.Get("/v1/status")
		return strings.Contains(body, text)
	})
}

func TestLimitsHoldTheCopyButNotTheStream(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Sbtest("t", 3000)
	j.Tables, j.Settings = "- {name: t, shard: {column: k, function: mod}}", "throttle: {rows_per_second: 5}"
	j.Tuning["round"] = "200ms"
	j.Start()
	awaitReport(t, j, "the limit of 5 rows a second")
	j.Source.Exec("UPDATE t SET k = 2 WHERE id = 3000")
	rig.Eventually(t, "the stream", func() bool { return len(j.Targets[0].Rows("SELECT 1 FROM t WHERE id = 3000")) == 1 })
	if copied := j.Status().Tables[0].RowsCopied; copied > 500 {
		t.Errorf("%d rows were copied at 5 a second", copied)
	}

	j.Run("throttle", "--rows-per-second=-1").Expect(2, "out of range")
	j.Run("throttle", "--rows-per-second=0", "--bytes-per-second=1KiB").Expect(0, "rows_per_second: 0", "threads_running: 100")
	awaitReport(t, j, "the limit of 1.0 KiB a second")
	j.Must("throttle", "--bytes-per-second=0")
	j.Wait()
	j.Same("t", rig.Mod("k"))
}

func TestCopyBacksOffFromAStrainedServer(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	j.Source.GrantGlobal("PROCESS")
	j.Source.Exec("CREATE TABLE churn (n INT PRIMARY KEY); INSERT INTO churn VALUES (0)")
	// An old snapshot keeps the history from being purged, and statements that wait for its lock count as running.
	holder := j.Source.Session()
	holder.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT; DO GET_LOCK(DATABASE(), 0)")
	j.Source.Exec(strings.Repeat("UPDATE churn SET n = n + 1;", 20))
	for range 3 {
		waiter := j.Source.Session()
		go func() { _, _ = waiter.Conn.ExecContext(t.Context(), "DO GET_LOCK(DATABASE(), 600)") }()
	}
	rig.Eventually(t, "the waiters", func() bool {
		return len(j.Source.Rows("SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'")) == 3
	})

	j.Settings = "throttle: {threads_running: 3, history_length: 10}"
	j.Start()
	awaitReport(t, j, "Threads_running on old to fall")
	j.Must("throttle", "--threads-running=0")
	awaitReport(t, j, "the InnoDB history length on old to fall")
	j.Targets[0].Expect("SELECT COUNT(*) FROM orders", "0")
	j.Must("throttle", "--history-length=0")
	j.Wait()
	j.Same("orders", rig.Mod("customer_id"))
}

func TestCopyFromAReplica(t *testing.T) {
	t.Parallel()
	for _, gtid := range []bool{true, false} {
		t.Run(fmt.Sprint("gtid=", gtid), func(t *testing.T) {
			t.Parallel()
			primary := rig.Private(t, "", gtid)
			j := ordersJob(t, rig.Options{Source: primary})
			standby := j.Source.Standby(gtid)
			j.Edit = replacing("targets:\n", fmt.Sprintf(
				"    read_from: standby\n    replicas: [{name: standby, url: \"mysql://%s:${DB_PASSWORD}@%s\"}]\ntargets:\n", j.Source.User, standby.Addr))
			rig.Eventually(t, "the replica", func() bool {
				return standby.Server.DB().QueryRowContext(t.Context(), "SELECT id FROM "+j.Source.Database+".orders").Scan(new(int)) == nil && j.Run("check").ExitCode() == 0
			})
			// Only a read on the replica can bring this value to a target.
			standby.Exec("UPDATE orders SET note = 'replica' WHERE id = 4")

			hold := j.Hold("start-provisioned")
			j.Tuning["round"] = "200ms"
			j.Start()
			hold.Reached()
			standby.Control("STOP REPLICA SQL_THREAD")
			j.Source.Exec("UPDATE orders SET note = 'newer' WHERE id = 2")
			j.Must("throttle", "--replica-lag=0")
			hold.Release()
			awaitReport(t, j, "replica standby to reach")
			rig.Eventually(t, "the stream", func() bool { return len(j.Targets[0].Rows("SELECT 1 FROM orders")) > 0 })

			standby.Control("START REPLICA")
			j.Wait()
			j.Targets[0].Expect("SELECT note FROM orders ORDER BY id", "newer", "replica")

			// The replica equals the target and the source does not, so only a scan of the replica passes.
			j.Must("verify")

			standby.Control("STOP REPLICA")
			j.Must("throttle", "--replica-lag=10s")
			j.Run("check").Expect(0, "warning: ", "its replication is stopped")
		})
	}
}

func TestWarningBeforeTheBinlogExpires(t *testing.T) {
	t.Parallel()
	source := rig.Private(t, "", true)
	if source.Binary.Version == "5.7" {
		t.Skip("5.7 counts its retention in days")
	}
	j := ordersJob(t, rig.Options{Source: source})
	j.Source.Admin("SET GLOBAL binlog_expire_logs_seconds = 4")
	j.Run("check").Expect(0, "keeps its binlog for only 4s", "rds_set_configuration")
	daemon := j.Start()
	j.Wait()
	j.Must("pause")
	awaitReport(t, j, "may purge binlog")
	expectGet(t, j, "/metrics", http.StatusOK, "binsync_binlog_remaining_seconds{", "binsync_binlog_retention_seconds{")
	rig.Eventually(t, "the log line", func() bool { return strings.Contains(daemon.Stderr(), "may purge binlog") })
	daemon.Terminate()
	j.Start()
	awaitReport(t, j, "may purge binlog")
	j.Must("resume")
	rig.Eventually(t, "the warning to end", func() bool { return !strings.Contains(j.Must("status").Stdout(), "may purge") })
}
