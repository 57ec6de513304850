package binlog

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// passLargeTransaction streams one of so many changes of a megabyte, and fails if that takes more heap
// than the budget and the row that is being decoded.
func (f *fixture) passLargeTransaction(rows int) (end Position) {
	f.t.Helper()
	const memory, slack = 8 << 20, 6 << 20
	f.options.Memory = memory
	f.start()
	before, peak, got := liveHeap(), 0, 0
	f.exec("BEGIN", "INSERT INTO t VALUES (1, REPEAT('a', 500000))")
	for i := range rows {
		f.exec(fmt.Sprint("UPDATE t SET id = id + 1 WHERE id = ", i+1))
	}
	f.exec("COMMIT")
	f.onChange = func(*Change) error {
		if got++; got%(rows/8) == 0 {
			peak = max(peak, liveHeap()-before)
		}
		return nil
	}
	f.eventually("the transaction arrives", func() bool {
		peak = max(peak, liveHeap()-before)
		must(f.stream.Next(f))(f.t)
		return got > 0
	})
	f.onChange = nil
	if f.t.Logf("%d MB through %.1f MB of heap", rows, float64(peak)/1e6); got != rows+1 || peak > memory+slack {
		f.t.Fatalf("got %d changes of %d", got, rows+1)
	}
	return f.stream.Position()
}

func TestLargeTransactionTakesLittleMemory(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		t.Run(fmt.Sprint("compressed=", compressed), func(t *testing.T) {
			f := newFixture(t, dbtest.Shared(t))
			if compressed {
				f.compress()
			}
			f.passLargeTransaction(48)
		})
	}
}

func TestFullSizeFilePastFourGiB(t *testing.T) {
	if os.Getenv("BINSYNC_FULL") == "" {
		t.Skip("writes about 13 GB; set BINSYNC_FULL=1")
	}
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Minute
	f := newFixture(t, dbtest.Private(t, localdb.Options{Binary: dbtest.Binary(t, "")}))
	f.conn = must(f.server.Endpoint("").OpenPatient().Conn(t.Context()))(t)
	defer hangUp(f.conn)
	f.exec("USE " + f.db)
	end := f.passLargeTransaction(4400)
	if end.Offset < 1<<32 {
		t.Fatalf("the transaction ends at %s", end)
	}
	f.exec("INSERT INTO t VALUES (2, 'marker')")
	f.expect("t +2,marker")
	f.check(f.follow(end))
	f.expect("t +2,marker")
}

// TestFullSizeCatchUpCost reports the CPU time of reading and decoding a backlog of transactions that are
// shaped like sysbench's oltp_write_only.
func TestFullSizeCatchUpCost(t *testing.T) {
	if os.Getenv("BINSYNC_FULL") == "" {
		t.Skip("a measurement; set BINSYNC_FULL=1")
	}
	const transactions = 100000
	f := newFixture(t, dbtest.Shared(t))
	f.create("sb", "(id INT PRIMARY KEY, k INT NOT NULL, c CHAR(120) NOT NULL, pad CHAR(60) NOT NULL)")
	f.fill("sb", 1000, "id, REPEAT('c', 119), REPEAT('p', 59)")
	f.exec(`CREATE PROCEDURE load_(n INT) WHILE n > 0 DO START TRANSACTION;
		UPDATE sb SET k = k + 1 WHERE id = n % 1000 + 1; UPDATE sb SET c = LPAD(n, 119, 'x') WHERE id = n * 7 % 1000 + 1;
		DELETE FROM sb WHERE id = n * 3 % 1000 + 1; INSERT INTO sb VALUES (n * 3 % 1000 + 1, n, REPEAT('c', 119), REPEAT('p', 59));
		COMMIT; SET n = n - 1; END WHILE`)
	from, changes := f.visible(), 0
	for range 10 {
		f.exec(fmt.Sprint("CALL load_(", transactions/10, ")"))
	}
	f.onChange = func(*Change) error { changes++; return nil }
	cpu := func() time.Duration {
		var usage syscall.Rusage
		f.check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for range 3 {
		changes = 0
		used, started := cpu(), time.Now()
		f.check(f.follow(from))
		if f.check(f.catchUp()); changes != 4*transactions {
			t.Fatalf("got %d changes", changes)
		}
		t.Logf("%d transactions: %s of CPU in %s", transactions, cpu()-used, time.Since(started))
	}
}
