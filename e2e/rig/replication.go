package rig

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

// NeedsMySQL skips a test of something that MariaDB does not have, where MariaDB is the default server.
func NeedsMySQL(t testing.TB) {
	t.Helper()
	if dbtest.Binary(t, "").Version == localdb.MariaDB {
		t.Skip("this needs MySQL, and the default server is MariaDB")
	}
}

// inItsWords rewrites a replication statement for servers that predate the words "source" and "replica".
func inItsWords(server *localdb.Server, statement string) string {
	if version := server.Binary.Version; version != "5.7" && version != localdb.MariaDB {
		return statement
	}
	return strings.NewReplacer("REPLICATION SOURCE", "MASTER", ", GET_SOURCE_PUBLIC_KEY=1", "",
		"SOURCE", "MASTER", "source", "master", "REPLICA", "SLAVE").Replace(statement)
}

// Replica is a private MySQL server that follows a source by GTID.
type Replica struct {
	*DB
	primary *localdb.Server
}

// Replica starts a replica of the database's private server, which must have GTIDs on.
func (d *DB) Replica() Replica {
	d.t.Helper()
	server := dbtest.Private(d.t, localdb.Options{Binary: d.Server.Binary, GTID: true, Flags: []string{"--loose-log-slave-updates"}})
	r := Replica{newDB(d.t, server, "replica", d.Database, d.User), d.Server}
	host, port, _ := net.SplitHostPort(d.Server.Addr)
	d.Admin("CREATE USER follower IDENTIFIED BY 'follows'")
	d.Admin("GRANT REPLICATION SLAVE ON *.* TO follower")
	r.Admin(inItsWords(server, fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%s,"+
		" SOURCE_USER='follower', SOURCE_PASSWORD='follows', SOURCE_AUTO_POSITION=1, GET_SOURCE_PUBLIC_KEY=1", host, port)))
	r.Admin(inItsWords(server, "START REPLICA"))
	return r
}

// Promote lets the replica catch up, and then stops its replication.
func (r Replica) Promote() {
	r.t.Helper()
	var executed string
	check(r.t, r.primary.DB().QueryRowContext(r.t.Context(), "SELECT @@global.gtid_executed").Scan(&executed))
	var timedOut bool
	check(r.t, r.Server.DB().QueryRowContext(r.t.Context(), "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 60)", executed).Scan(&timedOut))
	if timedOut {
		r.t.Fatalf("the replica did not catch up:\n%s", r.Server.Log())
	}
	r.Admin(inItsWords(r.Server, "STOP REPLICA"))
}

// PurgeBinlogs removes every binlog file of a private server that has been written to so far.
func (d *DB) PurgeBinlogs() {
	d.t.Helper()
	d.Exec("FLUSH BINARY LOGS")
	Eventually(d.t, "the binlogs to go", func() bool { // A file that was just in use stays a moment longer.
		files := d.Rows("SHOW BINARY LOGS")
		newest, _, _ := strings.Cut(files[len(files)-1], "|")
		d.Exec("PURGE BINARY LOGS TO '" + newest + "'")
		return len(d.Rows("SHOW BINARY LOGS")) == 1
	})
}

// CommitInvisibly runs a statement on a private server as far as the binlog: readers of the binlog can see it,
// and a SELECT cannot until finish. It does so by waiting for a semi-synchronous replica that does not exist.
func (d *DB) CommitInvisibly(statement string) (finish func()) {
	d.t.Helper()
	if d.Server.Binary.Version != localdb.MariaDB && len(d.Rows("SHOW VARIABLES LIKE 'rpl_semi_sync%'")) == 0 {
		d.Admin(inItsWords(d.Server, "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'"))
	}
	d.Admin(inItsWords(d.Server, "SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_source_timeout = 600000"))
	d.Admin(inItsWords(d.Server, "SET GLOBAL rpl_semi_sync_source_enabled = ON"))
	committed := make(chan error, 1)
	go func() {
		_, err := d.Pool.ExecContext(d.t.Context(), statement)
		committed <- err
	}()
	Eventually(d.t, "the commit to wait", func() bool {
		return len(d.Rows("SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for semi-sync%'")) > 0
	})
	return func() {
		d.t.Helper()
		d.Admin(inItsWords(d.Server, "SET GLOBAL rpl_semi_sync_source_enabled = OFF"))
		check(d.t, <-committed)
	}
}
