package binlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// commitInvisibly runs a statement until it is logged. It then waits for a semi-synchronous replica
// that does not exist, until release.
func (f *fixture) commitInvisibly(conn *sql.Conn, statement string) (release func()) {
	f.t.Helper()
	if !f.info.MariaDB && f.value("SELECT COUNT(*) FROM information_schema.plugins WHERE plugin_name LIKE 'rpl_semi_sync%'") == "0" {
		f.exec(f.inItsWords("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'"))
	}
	f.exec(f.inItsWords("SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_source_timeout = 600000"),
		f.inItsWords("SET GLOBAL rpl_semi_sync_source_enabled = ON"))
	release = func() {
		must(f.server.DB().ExecContext(context.Background(), f.inItsWords("SET GLOBAL rpl_semi_sync_source_enabled = OFF")))(f.t)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if _, err := conn.ExecContext(context.Background(), statement); err != nil {
			f.t.Errorf("%s: %v", statement, err)
		}
	}()
	f.t.Cleanup(func() { release(); <-done })
	f.eventually("the commit waits", func() bool {
		return f.value("SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for semi-sync%'") == "1"
	})
	return release
}

func (f *fixture) rows() string {
	f.t.Helper()
	return f.value("SELECT COALESCE(GROUP_CONCAT(id, v ORDER BY id), '') FROM " + f.db + ".t")
}

// outlasts runs wait and releases the commit once wait has had time to return too early. It gives
// the rows that a SELECT saw as soon as wait returned.
func (f *fixture) outlasts(release func(), hold time.Duration, wait func() error) string {
	f.t.Helper()
	returned := make(chan error, 1)
	go func() { returned <- wait() }()
	select {
	case err := <-returned:
		f.check(err)
		defer release()
	case <-time.After(hold):
		release()
		f.check(<-returned)
	}
	return f.rows()
}

// gap is a commit that is held between the log and the table, which starts as "1a".
type gap struct {
	before       []string
	commit, want string
}

var (
	insertGap   = gap{nil, "INSERT INTO t VALUES (2, 'b')", "1a,2b"}
	xaGap       = gap{[]string{"XA START 'g'", insertGap.commit, "XA END 'g'", "XA PREPARE 'g'"}, "XA COMMIT 'g'", "1a,2b"}
	onePhaseGap = gap{xaGap.before[:3], "XA COMMIT 'g' ONE PHASE", "1a,2b"}
)

func (f *fixture) open(g gap) (release func()) {
	f.t.Helper()
	conn := f.session()
	f.execOn(conn, g.before...)
	return f.commitInvisibly(conn, g.commit)
}

func eachGap(t *testing.T, gaps map[string]gap, test func(*testing.T, *fixture, gap)) {
	t.Helper()
	for name, g := range gaps {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, f *fixture) {
				f.exec("INSERT INTO t VALUES (1, 'a')")
				test(t, f, g)
			})
		})
	}
}

func TestACommitIsInTheSnapshotOrInTheStream(t *testing.T) {
	eachGap(t, map[string]gap{"insert": insertGap, "xa": xaGap, "one phase": onePhaseGap}, func(t *testing.T, f *fixture, g gap) {
		var from Position
		copied := f.outlasts(f.open(g), 2*xaGrace, func() (err error) {
			from, err = f.source.Visible(t.Context())
			return err
		})
		f.check(f.follow(from))
		if f.check(f.catchUp()); copied != g.want && !slices.Contains(f.got, "t +2,b") {
			t.Fatalf("the row is neither in the snapshot %q nor in the stream %q", copied, f.got)
		}
	})
}

func TestAwaitVisibleOutlastsTheGap(t *testing.T) {
	gaps := map[string]gap{
		"insert": insertGap, "xa": xaGap, "one phase": onePhaseGap,
		"update": {nil, "UPDATE t SET v = 'b'", "1b"}, "delete": {nil, "DELETE FROM t", ""},
	}
	eachGap(t, gaps, func(t *testing.T, f *fixture, g gap) {
		f.start()
		release := f.open(g)
		f.check(f.until(func() bool { return len(f.got) > 0 }))
		if rows := f.rows(); rows != "1a" {
			t.Fatalf("there is no gap: a SELECT gives %q", rows)
		}
		if rows := f.outlasts(release, 150*time.Millisecond, func() error { return f.stream.AwaitVisible(t.Context()) }); rows != g.want {
			t.Fatalf("after AwaitVisible a SELECT gives %q, want %q", rows, g.want)
		}
	})
}

func TestAwaitVisibleCoversTheStartAndTheCurrentTransaction(t *testing.T) {
	for _, restart := range []bool{false, true} {
		eachGap(t, map[string]gap{fmt.Sprint("restart=", restart): insertGap}, func(t *testing.T, f *fixture, g gap) {
			f.start()
			release, rows := f.open(g), "unread"
			await := func() {
				rows = f.outlasts(release, 150*time.Millisecond, func() error { return f.stream.AwaitVisible(t.Context()) })
			}
			if restart {
				f.check(f.until(func() bool { return len(f.got) > 0 }))
				f.restart()
				await()
			} else {
				f.onChange = func(*Change) error { await(); return nil }
				f.check(f.until(func() bool { return rows != "unread" }))
			}
			if rows != g.want {
				t.Fatalf("after AwaitVisible a SELECT gives %q, want %q", rows, g.want)
			}
		})
	}
}

func TestAwaitVisibleFlushesOnlyWhenItMust(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		flushes := func(during func()) uint64 {
			before := fileNumber(f.head().File)
			during()
			return fileNumber(f.head().File) - before
		}
		await := func() { f.check(f.catchUp()); f.check(f.stream.AwaitVisible(t.Context())) }
		f.create("pairs", "(a VARCHAR(9) CHARACTER SET latin1, b BINARY(3), PRIMARY KEY (a, b))")
		f.start()
		if n := flushes(func() {
			f.visible()
			await()
			for _, statement := range []string{"INSERT INTO t VALUES (1, 'a')", "INSERT INTO other VALUES (1, 'a')", "INSERT INTO pairs VALUES ('é''', 'x')"} {
				f.exec(statement)
				await()
			}
		}); n != 0 {
			t.Errorf("%d flushes for an empty file and plain writes", n)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := f.stream.AwaitVisible(cancelled); errors.Is(err, context.Canceled) {
			t.Error("AwaitVisible asked the server though nothing was delivered")
		}
		if f.options.From.Mode != ByFile {
			return
		}
		f.exec("UPDATE t SET v = 'b'", "BEGIN", "UPDATE t SET v = 'still locked'")
		if n := flushes(await); n != 1 {
			t.Errorf("%d flushes while the row was locked, want 1", n)
		}
		f.exec("COMMIT")
		f.setGlobal("binlog_order_commits", "OFF")
		if n := flushes(await); n != 1 {
			t.Errorf("%d flushes without ordered commits, want 1", n)
		}
	})
}
