package binlog

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

// inItsWords rewords a replication statement for a server from before MySQL 8.4.
func (f *fixture) inItsWords(statement string) string {
	if !f.info.MariaDB && f.info.Number >= 80400 {
		return statement
	}
	return strings.NewReplacer("RESET BINARY LOGS AND GTIDS", "RESET MASTER", "REPLICATION SOURCE", "MASTER",
		"SOURCE", "MASTER", "source", "master", "REPLICA", "SLAVE").Replace(statement)
}

// resetLog waits for earlier readers to leave, since MariaDB refuses a reset while one is there.
func (f *fixture) resetLog() {
	f.t.Helper()
	f.eventually("the log is reset", func() bool {
		_, err := f.conn.ExecContext(f.t.Context(), f.inItsWords("RESET BINARY LOGS AND GTIDS"))
		return err == nil
	})
}

func TestIdleRotationMovesThePosition(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')", "FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2, 'a')")
		f.expect("t +1,a", "t +2,a")
		f.exec("FLUSH LOCAL BINARY LOGS", "FLUSH LOCAL BINARY LOGS", "FLUSH LOCAL BINARY LOGS")
		f.expect()
		saved := f.stop()
		f.purgeTo(f.head().File)
		f.exec("INSERT INTO t VALUES (3, 'a')")
		f.check(f.follow(saved))
		f.expect("t +3,a")
	})
}

func TestResumesAfterTheServerCrashes(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')")
		f.expect("t +1,a")
		f.server.Kill() // its file then ends without a rotation
		f.check(f.server.Restart())
		wantTransient(t, f.until(func() bool { return false }))
		f.conn = f.session() // it may have the id of the stream's old connection
		f.restart()
		f.exec("INSERT INTO t VALUES (2, 'a')")
		f.expect("t +2,a")
	})
}

func TestPurgedLogHalts(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		from := f.visible()
		f.exec("INSERT INTO t VALUES (1, 'lost')", "FLUSH LOCAL BINARY LOGS")
		f.purge()
		wantHalt(t, f.follow(from), from.String(), "purged", "`binsync recopy`")
	})
}

func TestResetLogHalts(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.resetLog()
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')")
		f.expect("t +1,a")
		saved := f.stop()
		f.resetLog()
		wantHalt(t, f.follow(saved), saved.String(), "reset", "`binsync recopy`")

		// The new log has the same names, boundaries and GTIDs, and is longer.
		f.exec("INSERT INTO t VALUES (2, 'b')", "INSERT INTO t VALUES (3, 'c')")
		wantHalt(t, f.follow(saved), "reset")
	})
}

func TestResetUnderARunningStreamHalts(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if f.info.MariaDB {
			t.Skip("MariaDB refuses the reset")
		}
		for _, rotations := range []int{0, 2} {
			f.resetLog()
			for range rotations {
				f.exec("FLUSH LOCAL BINARY LOGS")
			}
			f.start()
			f.exec("INSERT INTO other VALUES (1, 'a')", "DELETE FROM other")
			f.expect()
			f.resetLog()
			f.exec("REPLACE INTO t VALUES (1, 'after the reset')", "DELETE FROM t")
			wantHalt(t, f.until(func() bool { return len(f.got) > 0 }), "`binsync recopy`")
		}
	})
}

func TestGTIDGapsAndTags(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if !f.info.GTID {
			t.Skip("needs MySQL's GTIDs")
		}
		uuid := f.value("SELECT UUID()")
		commit := func(gtid string, id int) {
			f.exec("SET gtid_next = '"+gtid+"'", fmt.Sprintf("INSERT INTO t VALUES (%d, 'a')", id), "SET gtid_next = 'AUTOMATIC'")
		}
		f.start()
		commit(uuid+":1", 1)
		commit(uuid+":3", 3)
		f.expect("t +1,a", "t +3,a")
		saved := f.stop()
		commit(uuid+":2", 2)
		f.check(f.follow(saved))
		f.expect("t +2,a")
		if f.info.Number >= 80300 {
			commit("AUTOMATIC:fixup", 4)
			commit(uuid+":a_tag_of_thirty_two_characters__:9000000000000000000", 5)
			f.exec("FLUSH LOCAL BINARY LOGS")
			f.expect("t +4,a", "t +5,a")
			f.check(f.stream.AwaitVisible(t.Context()))
			f.restart()
			commit("AUTOMATIC:fixup", 6)
			f.expect("t +6,a")
		}
		got := f.stream.Position().GTIDs
		if f.value("SELECT GTID_SUBSET('"+got+"', @@global.gtid_executed) AND GTID_SUBSET(@@global.gtid_executed, '"+got+"')") != "1" {
			t.Errorf("the stream is at %s and the server at %s", got, f.head().GTIDs)
		}
	})
}

// replicate makes a second server follow the fixture's.
func (f *fixture) replicate(flags ...string) *localdb.Server {
	f.t.Helper()
	replica := dbtest.Private(f.t, localdb.Options{Binary: f.server.Binary, GTID: f.info.GTID, Flags: flags})
	host, port, _ := net.SplitHostPort(f.server.Addr)
	root := f.server.Endpoint("")
	change := fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%s, SOURCE_USER='%s', SOURCE_PASSWORD='%%s'", host, port, root.User)
	if !f.info.MariaDB && f.info.Number >= 80000 {
		change += ", GET_SOURCE_PUBLIC_KEY=1"
	}
	for _, statement := range []string{fmt.Sprintf(f.inItsWords(change), string(root.Password)), f.inItsWords("START REPLICA")} {
		must(replica.DB().ExecContext(f.t.Context(), statement))(f.t)
	}
	return replica
}

func TestFailover(t *testing.T) {
	eachMode(t, func(t *testing.T, earlier *fixture) {
		earlier.resetLog() // so that a replica can replay all of it
		f := newFixture(t, earlier.server)
		replica := f.replicate("--loose-log-slave-updates")
		f.start()
		f.exec("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (1, 'a')")
		f.expect("t +1,a")
		early := f.stream.Position()
		f.exec("INSERT INTO t VALUES (2, 'a')")
		f.eventually("the replica has the row", func() bool {
			return replica.DB().QueryRowContext(t.Context(), "SELECT id FROM "+f.db+".t WHERE id = 2").Scan(new(int)) == nil
		})
		must(replica.DB().ExecContext(t.Context(), f.inItsWords("STOP REPLICA")))(t)
		oldHead := f.head()
		f.exec("INSERT INTO t VALUES (3, 'never replicated')")
		f.expect("t +2,a", "t +3,never replicated")
		late := f.stop()

		f.server = replica
		f.conn = f.session()
		f.connect(replica.Endpoint(f.db))
		f.exec("INSERT INTO t VALUES (4, 'promoted')", "INSERT INTO t VALUES (5, 'promoted')")
		if early.Mode == ByFile {
			wantHalt(t, f.follow(early), "another server", "`binsync recopy`")
			return
		}
		wantHalt(t, f.follow(late), "lacks transactions", "`binsync recopy`")
		f.check(f.follow(early))
		f.check(f.stream.AwaitVisible(t.Context()))
		if f.stream.Reached(oldHead) {
			t.Error("the old server's head counts as reached too early")
		}
		f.expect("t +2,a", "t +4,promoted", "t +5,promoted")
		if !f.stream.Reached(oldHead) {
			t.Error("the old server's head is never reached")
		}
		f.restart()
		f.expect()
	})
}

func TestMariaDBDomains(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		if !f.info.MariaDB {
			t.Skip("needs MariaDB's GTIDs")
		}
		f.start()
		f.exec("SET gtid_domain_id = 7", "INSERT INTO t VALUES (1, 'a')")
		f.expect("t +1,a")
		saved := f.stop()
		f.exec("SET gtid_domain_id = 8", "INSERT INTO t VALUES (2, 'a')", "SET gtid_domain_id = 0", "INSERT INTO t VALUES (3, 'a')")
		f.check(f.follow(saved))
		f.expect("t +2,a", "t +3,a")

		// The server itself would ignore a domain that it has never seen.
		saved.GTIDs += ",99-1-5"
		wantHalt(t, f.follow(saved), "lacks transactions")
	})
}
