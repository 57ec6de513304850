package binlog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/schema"
)

func TestSavepointsAndRollbacks(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.create("plain", "(id INT PRIMARY KEY) ENGINE=MyISAM")
		f.options.Memory = leastMemory
		f.start()
		f.exec("BEGIN", "INSERT INTO t VALUES (1, 'a')", "SAVEPOINT s", "INSERT INTO t VALUES (2, 'a')", "COMMIT")
		f.expect("t +1,a", "t +2,a")

		if f.info.GTID {
			return // the server refuses to mix the two engines in a transaction
		}
		// After a write that cannot roll back, the server logs the undone rows too.
		f.exec("BEGIN", "INSERT INTO t VALUES (3, 'a')", "SAVEPOINT `Out``er`", "INSERT INTO t VALUES (4, REPEAT('x', 300000))",
			"SAVEPOINT inner1", "INSERT INTO t VALUES (5, 'undone')", "INSERT INTO plain VALUES (1)", "ROLLBACK TO inner1",
			"INSERT INTO t VALUES (6, 'undone')", "SET sql_mode = 'ANSI_QUOTES'", "ROLLBACK TO \"out`ER\"", "INSERT INTO t VALUES (7, 'a')", "COMMIT")
		f.expect("plain +1", "t +3,a", "t +7,a")

		f.exec("BEGIN", "SAVEPOINT first", "INSERT INTO t VALUES (8, 'undone')", "INSERT INTO plain VALUES (2)", "ROLLBACK TO first",
			"INSERT INTO t VALUES (9, 'a')", "COMMIT")
		f.expect("plain +2", "t +9,a")

		f.exec("BEGIN", "INSERT INTO t VALUES (10, 'undone')", "INSERT INTO plain VALUES (3)", "ROLLBACK", "INSERT INTO plain VALUES (4)")
		f.expect("plain +3", "plain +4")
		f.restart()
		f.expect()
	})
}

// compress turns on the server's own kind of compression, or skips a server that has none.
func (f *fixture) compress() {
	f.t.Helper()
	switch {
	case f.info.MariaDB:
		f.setGlobal("log_bin_compress_min_len", "10")
		f.setGlobal("log_bin_compress", "ON")
	case f.info.Number >= 80020:
		f.exec("SET binlog_transaction_compression = ON")
	default:
		f.t.Skip("MySQL 5.7 cannot compress its log")
	}
}

func TestCompression(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.compress()
		f.options.Memory = leastMemory
		f.start()
		before, ddl := f.head(), "ALTER TABLE other COMMENT 'a statement that is long enough to compress'"
		f.exec("BEGIN", "INSERT INTO t VALUES (1, REPEAT('a', 3000000))", "SAVEPOINT a_long_enough_name", "INSERT INTO other VALUES (1, REPEAT('b', 3000000))",
			"UPDATE t SET v = REPEAT('c', 50)", "COMMIT", ddl, "DELETE FROM t")
		if size := f.head().Offset - before.Offset; size > 100000 {
			t.Fatalf("the server logged %d bytes, so it did not compress", size)
		}
		f.expect("t +1,3000000×a", "t -1,3000000×a +1,50×c", ddl, "t -1,50×c")

		f.exec("XA START 'zipped'", "INSERT INTO t VALUES (2, REPEAT('d', 5000))", "XA END 'zipped'", "XA PREPARE 'zipped'")
		f.expect()
		f.restart()
		f.exec("XA COMMIT 'zipped'")
		f.expect("t +2,5000×d")

		// Even compressed, this is larger than the memory for one event.
		f.exec("DELETE FROM t")
		f.expect("t -2,5000×d")
		f.fill("t", 20000, "LEFT(SHA2(id, 256), 40)")
		f.check(f.catchUp())
		if last := "t +20000," + f.value("SELECT LEFT(SHA2(20000, 256), 40)"); len(f.got) != 20000 || f.got[19999] != last {
			t.Fatalf("got %d rows, want 20000 that end in %s", len(f.got), last)
		}
	})
}

func TestIncompleteRowsHaltOnlyOnWantedTables(t *testing.T) {
	forms := map[string]struct{ setting, cause string }{
		"minimal": {"binlog_row_image = 'MINIMAL'", "without all its columns"},
		"noblob":  {"binlog_row_image = 'NOBLOB'", "without all its columns"},
		"partial": {"binlog_row_value_options = 'PARTIAL_JSON'", "partial JSON"},
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(t *testing.T, f *fixture) {
				if name == "partial" && (f.info.MariaDB || f.info.Number < 80000) {
					t.Skip("only MySQL 8 logs partial JSON")
				}
				f.create("docs", "(id INT PRIMARY KEY, j JSON, body TEXT)")
				f.exec("INSERT INTO docs VALUES (1, JSON_OBJECT('a', 1, 'b', 1, 'pad', REPEAT('x', 2000)), 'keep')",
					"DROP TABLE other", "CREATE TABLE other LIKE docs", "CREATE TABLE skipped LIKE docs",
					"INSERT INTO other SELECT * FROM docs", "INSERT INTO skipped SELECT * FROM docs")
				f.start()
				const edit = "UPDATE %s SET j = JSON_SET(j, '$.a', 2, '$.b', 3)"
				f.exec("SET "+form.setting, fmt.Sprintf(edit, "other"), fmt.Sprintf(edit, "skipped"), "INSERT INTO t VALUES (1, 'a')", fmt.Sprintf(edit, "docs"))
				err := f.catchUp()
				wantHalt(t, err, f.db+".docs", f.stream.Position().String(), form.cause, "`binsync recopy docs`")

				// A recopy skips the table's rows.
				delete(f.defs, schema.Name{DB: f.db, Table: "docs"})
				f.restart()
				f.expect("t +1,a")
			})
		})
	}
}

func TestAnnotationsAndChecksumChanges(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.options.Memory = leastMemory
		f.start()
		if !f.info.MariaDB { // MariaDB annotates by default
			f.exec("SET binlog_rows_query_log_events = ON")
		}
		f.exec("INSERT INTO t VALUES (1, '" + strings.Repeat("a", 200000) + "')")
		f.setGlobal("binlog_checksum", "'NONE'")
		f.exec("INSERT INTO t VALUES (2, REPEAT('b', 200000))")
		f.expect("t +1,200000×a", "t +2,200000×b")
		f.restart()
		f.exec("SET GLOBAL binlog_checksum = 'CRC32'", "INSERT INTO t VALUES (3, 'c')")
		f.expect("t +3,c")
	})
}

func TestCreateTableFromSelect(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if f.info.GTID && f.info.Number < 80021 {
			t.Skip("the server refuses it with GTIDs")
		}
		f.create("copy", "(id INT NOT NULL)")
		f.exec("DROP TABLE copy", "INSERT INTO t VALUES (1, 'a')")
		f.start()
		f.exec("CREATE TABLE copy SELECT id FROM t")
		if f.check(f.catchUp()); len(f.got) != 2 || !strings.HasPrefix(f.got[0], "CREATE TABLE") || f.got[1] != "copy +1" {
			t.Fatalf("got %q", f.got)
		}
	})
}

func TestTwoPhaseAlterArrivesOnceAndOnlyIfItCommits(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if !f.info.MariaDB {
			t.Skip("only MariaDB logs an ALTER in two phases")
		}
		f.exec("INSERT INTO other VALUES (1, 'same'), (2, 'same')", "SET binlog_alter_two_phase = ON")
		f.start()
		if _, err := f.conn.ExecContext(t.Context(), "ALTER TABLE other ADD UNIQUE (v(4))"); err == nil {
			t.Fatal("the ALTER was meant to fail")
		}
		f.exec("ALTER TABLE other ADD n INT")
		f.expect("ALTER TABLE other ADD n INT")
	})
}
