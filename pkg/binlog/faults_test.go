package binlog

import (
	"os"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/proxy"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

func (f *fixture) throughProxy(timeout time.Duration) *proxy.Proxy {
	p, endpoint := proxy.New(f.t, f.server.Addr), f.server.Endpoint(f.db)
	endpoint.Address, endpoint.Timeout = p.Addr, timeout
	f.connect(endpoint)
	return p
}

func never() bool { return false }

func TestCutInsideATransactionDeliversNoneOfIt(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		p := f.throughProxy(0)
		from := f.visible()
		f.fill("t", 50000, "'0123456789'")
		for range 2 {
			from.Anchor = 0 // or the connection that checks it might take the cut
			p.CutAfter(400000)
			f.check(f.follow(from))
			wantTransient(t, f.until(never))
			if from = f.stop(); len(f.got) > 0 {
				t.Fatalf("%d rows of an unfinished transaction arrived", len(f.got))
			}
		}
		f.check(f.follow(from))
		if f.check(f.catchUp()); len(f.got) != 50000 {
			t.Fatalf("got %d rows of 50000", len(f.got))
		}
	})
}

func TestHeartbeatsTellIdleFromHalfOpen(t *testing.T) {
	const timeout = 1500 * time.Millisecond
	f := newFixture(t, dbtest.Shared(t))
	direct := f.source
	p := f.throughProxy(timeout)
	f.start()
	f.expect()
	idle := time.Now()
	f.eventually("heartbeats outlast the timeout", func() bool { return f.stream.Contact().Sub(idle) > timeout })
	f.expect()

	p.HalfOpen()
	f.exec("INSERT INTO t VALUES (1, 'a')")
	wantTransient(t, f.until(never))
	if silence := time.Since(f.stream.Contact()); silence < timeout {
		t.Errorf("the stream failed after only %s of silence", silence)
	}
	f.source = direct
	f.restart()
	f.expect("t +1,a")
}

func TestStalledConsumerOutlastsNetWriteTimeout(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if !f.info.GTID && !f.info.MariaDB {
			t.Skip("GTIDs play no part")
		}
		f.setGlobal("net_write_timeout", "1")
		f.options.Memory = leastMemory
		f.start()
		for range 16 { // more than the sockets hold
			f.exec("REPLACE INTO t VALUES (1, CONCAT(UUID(), REPEAT('a', 1000000)))")
		}
		f.eventually("the stall outlasts the timeout", func() bool { return time.Since(f.stream.Contact()) > 1500*time.Millisecond })
		if f.check(f.catchUp()); len(f.got) != 16 {
			t.Fatalf("got %d changes of 16", len(f.got))
		}
	})
}

func TestUnusableSpoolIsTransient(t *testing.T) {
	f := newFixture(t, dbtest.Shared(t))
	f.options.Memory = leastMemory
	f.start()
	f.check(os.RemoveAll(f.options.SpoolDir))
	f.exec("INSERT INTO t VALUES (1, REPEAT('a', 500000))")
	wantTransient(t, f.until(never))
	f.restart()
	f.expect("t +1,500000×a")
	if files := f.spoolFiles(); len(files) > 0 {
		t.Errorf("%q were left behind", files)
	}

	f.check(os.RemoveAll(f.options.SpoolDir))
	conn := f.prepare("'x'", "INSERT INTO t VALUES (2, 'b')")
	f.expect()
	saved := f.stream.Position()
	wantTransient(t, f.until(never))
	f.execOn(conn, "XA COMMIT 'x'")
	f.check(f.follow(saved))
	f.expect("t +2,b")
}
