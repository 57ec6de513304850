package binlog

import (
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// opening is what the GTID event that starts a transaction says about it.
type opening struct {
	gtid   gtid
	micros int64 // the commit time, or 0
	// MariaDB logs neither BEGIN nor XA START, and says these instead.
	begun, xa bool
	// tentative marks the start or the rollback of MariaDB's two-phase ALTER. The statement is logged
	// once more if it commits.
	tentative bool
}

func parseOpening(e *event) (opening, error) {
	c := cursor{rest: e.body}
	var o opening
	switch e.kind {
	case replication.MARIADB_GTID_EVENT:
		o.readMariaDB(&c, e.serverID)
	case replication.GTID_TAGGED_LOG_EVENT:
		o.readTagged(&c)
	default:
		o.readPlain(&c)
	}
	return o, c.err
}

func (o *opening) readPlain(c *cursor) {
	const logicalClock, timestamp = 17, 7
	c.take(1)
	copy(o.gtid.uuid[:], c.take(16))
	o.gtid.number = c.uint(8)
	if len(c.rest) >= logicalClock+timestamp { // since 8.0
		c.take(logicalClock)
		o.micros = int64(c.uint(timestamp) &^ (1 << 55))
	}
}

// readTagged reads numbered fields. go-mysql's decoder gets transaction numbers above 2^55 wrong.
func (o *opening) readTagged(c *cursor) {
	field := func(id uint64) *cursor {
		if c.varint() != id {
			c.err = errMalformed
		}
		return c
	}
	for range 3 { // the format's version, the size and the last field that a reader must know
		c.varint()
	}
	field(0).varint() // flags
	field(1)
	for i := range o.gtid.uuid {
		o.gtid.uuid[i] = byte(c.varint())
	}
	o.gtid.number = field(2).varint() >> 1 // the low bit is the sign
	o.gtid.tag = mysql.NewTag(string(c.take(field(3).varint())))
	field(4).varint() // the logical clock
	field(5).varint()
	o.micros = int64(field(6).varint())
}

func (o *opening) readMariaDB(c *cursor, serverID uint32) {
	const (
		standalone, groupCommit, preparedXA, completedXA = 0x01, 0x02, 0x40, 0x80
		startAlter, rollbackAlter                        = 0x02, 0x08
	)
	o.gtid = gtid{number: c.uint(8), domain: uint32(c.uint(4)), server: serverID}
	flags := c.uint(1)
	o.begun, o.xa = flags&(standalone|completedXA) == 0, flags&preparedXA != 0
	if flags&groupCommit != 0 {
		c.take(8)
	}
	if flags&(preparedXA|completedXA) != 0 {
		c.take(4)
		c.take(c.uint(1) + c.uint(1))
	}
	o.tentative = len(c.rest) > 0 && c.rest[0]&(startAlter|rollbackAlter) != 0
}
