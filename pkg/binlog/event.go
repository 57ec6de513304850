package binlog

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/go-mysql-org/go-mysql/replication"
)

const (
	headerSize   = replication.EventHeaderSize
	checksumSize = replication.BinlogChecksumLength
	// firstOffset is where a file's events start.
	firstOffset = 4
)

// event is one binlog event without its checksum. It is valid until the next one is read.
type event struct {
	kind     replication.EventType
	flags    uint16
	time     uint32
	serverID uint32
	size     uint32 // with header and checksum
	logPos   uint32 // the low bits of the offset after the event, or 0
	body     []byte
	// tail holds the last tailSize bytes of a body that is too large for memory.
	tail     io.Reader
	tailSize int64
}

func (e *event) setHeader(h []byte) {
	le := binary.LittleEndian
	e.time, e.kind, e.serverID = le.Uint32(h), replication.EventType(h[4]), le.Uint32(h[5:])
	e.size, e.logPos, e.flags = le.Uint32(h[9:]), le.Uint32(h[13:]), le.Uint16(h[17:])
	e.tail, e.tailSize = nil, 0
}

// from returns a reader of part, which ends the body, and of the tail.
func (e *event) from(part []byte) io.Reader {
	if e.tail == nil {
		return bytes.NewBuffer(part)
	}
	return io.MultiReader(bytes.NewReader(part), e.tail)
}

// load brings the tail into the body.
func (e *event) load() (err error) {
	if e.tail != nil {
		e.body, err = io.ReadAll(e.from(e.body))
		e.tail, e.tailSize = nil, 0
	}
	return err
}

// rowsForm describes a kind of rows event. It is zero for any other kind.
type rowsForm struct {
	before, after bool // the images of each row
	extraData     bool // version 2's header
	compressed    bool
	partialJSON   bool
}

var rowsForms = [256]rowsForm{
	replication.WRITE_ROWS_EVENTv1:                      {after: true},
	replication.UPDATE_ROWS_EVENTv1:                     {before: true, after: true},
	replication.DELETE_ROWS_EVENTv1:                     {before: true},
	replication.WRITE_ROWS_EVENTv2:                      {after: true, extraData: true},
	replication.UPDATE_ROWS_EVENTv2:                     {before: true, after: true, extraData: true},
	replication.DELETE_ROWS_EVENTv2:                     {before: true, extraData: true},
	replication.PARTIAL_UPDATE_ROWS_EVENT:               {before: true, after: true, extraData: true, partialJSON: true},
	replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1:  {after: true, compressed: true},
	replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1: {before: true, after: true, compressed: true},
	replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1: {before: true, compressed: true},
}

func isRows(kind replication.EventType) bool { return rowsForms[kind].before || rowsForms[kind].after }
