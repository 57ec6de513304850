package binlog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// errEndOfLog ends a dump that does not wait for new events.
var errEndOfLog = errors.New("the server ended the binlog stream")

// packetSource is the connection of a dump.
type packetSource interface {
	ReadPacketTo(io.Writer) error
	HandleErrorPacket([]byte) error
}

// eventLog turns the packets of a dump into checked events and keeps track of their place.
type eventLog struct {
	source      packetSource
	packet      packet
	event       event
	checksummed bool
	at          mark // after the last event
}

// next returns the next event. A heartbeat counts only if it moves the position.
func (l *eventLog) next() (*event, error) {
	for {
		if err := l.read(); err != nil {
			return nil, err
		}
		before := l.at.offset
		if l.advance(); l.event.kind != replication.HEARTBEAT_EVENT || l.at.offset != before {
			return &l.event, nil
		}
	}
}

func (l *eventLog) read() error {
	p := &l.packet
	p.reset()
	switch err := l.source.ReadPacketTo(p); {
	case p.err != nil:
		return p.err
	case err != nil:
		return err
	case len(p.head) > 0 && p.head[0] == mysql.ERR_HEADER:
		return l.source.HandleErrorPacket(p.head)
	case len(p.head) == 0 || p.head[0] != mysql.OK_HEADER:
		return errEndOfLog
	}
	if raw := p.head[1:]; len(raw) > headerSize+checksumSize && replication.EventType(raw[4]) == replication.FORMAT_DESCRIPTION_EVENT {
		l.checksummed = replication.BinlogChecksum(raw[len(raw)-checksumSize-1]) == replication.BINLOG_CHECKSUM_ALG_CRC32
	}
	if !p.unwrap(&l.event, l.checksummed) {
		return unreadable(fmt.Sprintf("the next event, of %d bytes, is damaged", int64(len(p.head))+p.spilled-1))
	}
	return nil
}

// advance keeps a 64-bit offset from the 32 bits that events carry.
func (l *eventLog) advance() {
	e := &l.event
	step := e.logPos - uint32(l.at.offset)
	switch {
	case e.kind == replication.ROTATE_EVENT:
		c := cursor{rest: e.body}
		offset := c.uint(8)
		l.at = mark{file: string(c.rest), offset: offset}
	case e.kind == replication.FORMAT_DESCRIPTION_EVENT, e.kind == replication.MARIADB_START_ENCRYPTION_EVENT:
		// These are sent from the start of the file, wherever the dump starts.
	case l.synthetic():
		// The server skipped transactions that the GTID set has, and says how far it got.
		if e.logPos != 0 && int32(step) > 0 && (e.kind != replication.HEARTBEAT_EVENT || string(e.body) == l.at.file) {
			l.at.offset += uint64(step)
		}
	case e.logPos == 0: // MariaDB 11.4 leaves it out inside a transaction
		l.at.offset += uint64(e.size)
	default:
		l.at.offset += uint64(step)
	}
}

// synthetic reports that the last event is not in the file.
func (l *eventLog) synthetic() bool {
	return l.event.kind == replication.HEARTBEAT_EVENT || l.event.flags&replication.LOG_EVENT_ARTIFICIAL_F != 0
}

// anchored returns the place after the last event, with that event as its anchor.
func (l *eventLog) anchored() mark {
	// The header and the start of the body hold the time, the server, the size and the commit's id.
	const fingerprinted = 64
	if !l.synthetic() {
		l.at.anchor = l.at.offset - uint64(l.event.size)
		l.at.sum = crc32.ChecksumIEEE(l.packet.head[1:][:min(headerSize+len(l.event.body), fingerprinted)])
	}
	return l.at
}

// transaction reads until a finishes one.
func (l *eventLog) transaction(a *assembler) (transaction, error) {
	for {
		e, err := l.next()
		if err != nil {
			return transaction{}, err
		}
		how, err := a.feed(e)
		if err != nil {
			return transaction{}, err
		}
		if how != unfinished {
			return a.finish(how, e, l.anchored())
		}
	}
}
