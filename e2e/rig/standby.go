package rig

import (
	"fmt"
	"net"
)

// Standby starts a replica that follows the database's private server by file position, so on any version and in
// either GTID mode. gtid must be the server's own.
func (d *DB) Standby(gtid bool) Replica {
	d.t.Helper()
	r := Replica{newDB(d.t, Private(d.t, d.Server.Binary.Version, gtid), "standby", d.Database, d.User), d.Server}
	host, port, _ := net.SplitHostPort(d.Server.Addr)
	r.Control(fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%s, SOURCE_USER='%s', SOURCE_PASSWORD='%s', GET_SOURCE_PUBLIC_KEY=1",
		host, port, d.User, Password))
	r.Control("START REPLICA")
	return r
}

// Control runs a replication statement, given in today's words.
func (r Replica) Control(statement string) {
	r.t.Helper()
	r.Admin(inItsWords(r.Server, statement))
}
