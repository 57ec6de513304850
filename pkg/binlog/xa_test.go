package binlog

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"testing"
)

// prepare leaves an XA transaction prepared on a connection of its own.
func (f *fixture) prepare(id string, statements ...string) *sql.Conn {
	f.t.Helper()
	conn := f.session()
	// If the test fails midway, a prepared transaction would keep its database from being dropped.
	f.t.Cleanup(func() { _, _ = conn.ExecContext(context.Background(), "XA ROLLBACK "+id) })
	f.execOn(conn, "XA START "+id)
	f.execOn(conn, statements...)
	f.execOn(conn, "XA END "+id, "XA PREPARE "+id)
	return conn
}

func (f *fixture) spoolFiles() []string {
	f.t.Helper()
	return must(filepath.Glob(filepath.Join(f.options.SpoolDir, "*", "*")))(f.t)
}

// purge leaves the server only a new, empty log file.
func (f *fixture) purge() {
	f.t.Helper()
	f.exec("FLUSH LOCAL BINARY LOGS")
	f.purgeTo(f.head().File)
}

// purgeTo waits out the readers that the server has not yet seen leave, which hold files back.
func (f *fixture) purgeTo(file string) {
	f.t.Helper()
	f.eventually("the old files are purged", func() bool {
		f.exec("PURGE BINARY LOGS TO '" + file + "'")
		return must(f.source.files(f.t.Context()))(f.t)[0].file == file
	})
}

func TestXARowsArriveAtTheirCommit(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		const odd = "X'00ff27', 'b', 7"
		f.start()
		kept := f.prepare(odd, "INSERT INTO t VALUES (1, 'kept')")
		undone := f.prepare("'r1'", "INSERT INTO t VALUES (2, 'undone')")
		f.exec("XA START 'one'", "INSERT INTO t VALUES (3, 'one phase')", "XA END 'one'", "XA COMMIT 'one' ONE PHASE")
		f.exec("XA START 'r1b'", "INSERT INTO t VALUES (4, 'undone')", "XA END 'r1b'", "XA ROLLBACK 'r1b'")
		f.exec("XA START 'read'", "SELECT COUNT(*) FROM other", "XA END 'read'", "XA PREPARE 'read'", "XA COMMIT 'read'")
		f.expect("t +3,one phase")
		f.execOn(undone, "XA ROLLBACK 'r1'")
		f.execOn(f.prepare("'r1'", "INSERT INTO t VALUES (5, 'same name')"), "XA COMMIT 'r1'")
		f.execOn(kept, "XA COMMIT "+odd)
		f.expect("t +5,same name", "t +1,kept")
		if files := f.spoolFiles(); len(files) > 0 {
			t.Errorf("no position needed %q", files)
		}
	})
}

func TestXASurvivesARestartAndAPurge(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.create("other2", "(id INT PRIMARY KEY)")
		wantsAll := f.options.Wants
		f.options.Wants, f.options.Memory = noTable, leastMemory
		f.start()
		large := f.prepare("'large'", "INSERT INTO t VALUES (1, REPEAT('a', 400000))", "INSERT INTO other2 VALUES (1)")
		undone := f.prepare("'undone'", "INSERT INTO t VALUES (2, 'undone')")
		f.exec("FLUSH LOCAL BINARY LOGS")
		f.expect()
		saved := f.stop()
		f.purgeTo(saved.File)

		f.options.Wants = wantsAll // tables were added meanwhile
		f.check(f.follow(saved))
		f.execOn(undone, "XA ROLLBACK 'undone'")
		f.execOn(large, "XA COMMIT 'large'")
		f.expect("t +1,400000×a", "other2 +1")

		f.stream.Saved(saved)
		f.check(f.follow(saved)) // a crash before the next checkpoint
		f.expect("t +1,400000×a", "other2 +1")
		f.stream.Saved(f.stream.Position())
		if files := f.spoolFiles(); len(files) > 0 {
			t.Errorf("%q outlived their transactions", files)
		}
	})
}

func TestXAWithADamagedSpoolFileIsReadFromTheLog(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.start()
		conn := f.prepare("'x'", "INSERT INTO t VALUES (1, 'right')")
		f.expect()
		saved := f.stop()
		file := f.spoolFiles()[0]
		content := must(os.ReadFile(file))(t)
		content[len(content)-checksumSize-1] ^= 1 // the row's last letter
		f.check(os.WriteFile(file, content, 0o600))
		f.check(f.follow(saved))
		f.execOn(conn, "XA COMMIT 'x'")
		f.expect("t +1,right")
	})
}

func TestXAPreparedBeforeTheStart(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.execOn(f.prepare("'old'", "INSERT INTO t VALUES (1, 'first use')"), "XA COMMIT 'old'")
		old := f.prepare("'old'", "INSERT INTO t VALUES (2, 'second use')")
		f.exec("FLUSH LOCAL BINARY LOGS", "FLUSH LOCAL BINARY LOGS")
		undone := f.prepare("'undone'", "INSERT INTO t VALUES (3, 'undone')")
		recent := f.prepare("'recent'", "INSERT INTO t VALUES (4, 'recent')")
		f.visible()
		from := f.visible() // neither call waits for the outcomes
		f.execOn(old, "XA COMMIT 'old'")
		f.execOn(f.prepare("'old'", "INSERT INTO t VALUES (5, 'third use')"), "XA COMMIT 'old'")
		f.execOn(undone, "XA ROLLBACK 'undone'")
		f.execOn(recent, "XA COMMIT 'recent'")
		f.check(f.follow(from))
		f.expect("t +2,second use", "t +5,third use", "t +4,recent")
	})
}

func TestXAWhoseRowsWerePurgedHalts(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		lost := f.prepare("'lost'", "INSERT INTO t VALUES (1, 'a')")
		undone := f.prepare("'undone'", "INSERT INTO t VALUES (2, 'a')")
		f.purge()
		f.start()
		f.execOn(undone, "XA ROLLBACK 'undone'")
		f.expect()
		f.execOn(lost, "XA COMMIT 'lost'")
		wantHalt(t, f.catchUp(), "X'6c6f7374'", f.stream.Position().String(), "`binsync recopy`")
	})
}
