package binlog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"
)

// largestWindow is what zstd's highest level, which MySQL allows, needs.
const largestWindow = 128 << 20

// inflater reads the events inside MySQL's compressed transactions, one at a time.
type inflater struct {
	decoder *zstd.Decoder
	header  [headerSize]byte
	event   event
}

// payload feeds the events of a compressed transaction.
func (a *assembler) payload(e *event) (outcome, error) {
	events, err := a.inflater.open(e)
	for err == nil {
		var inner *event
		if inner, err = a.inflater.next(events, a.writer.spool.limit); err != nil {
			break
		}
		if inner.kind == replication.TRANSACTION_PAYLOAD_EVENT {
			return unfinished, errMalformed
		}
		if how, err := a.feed(inner); how != unfinished || err != nil {
			return how, err
		}
		if inner.tail != nil {
			_, err = io.Copy(io.Discard, inner.tail)
		}
	}
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		return unfinished, spoolError(err)
	}
	return unfinished, unreadable(fmt.Sprintf("a compressed transaction cannot be read to its end: %v", err))
}

func (f *inflater) open(e *event) (io.Reader, error) {
	c := cursor{rest: e.body}
	compression := uint64(replication.NONE)
	for field := c.packed(); field != replication.OTW_PAYLOAD_HEADER_END_MARK; field = c.packed() {
		value := cursor{rest: c.take(c.packed())}
		if field == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			compression = value.packed()
		}
	}
	switch {
	case c.err != nil || compression == replication.NONE:
		return e.from(c.rest), c.err
	case compression != replication.ZSTD:
		return nil, fmt.Errorf("compression type %d is unknown", compression)
	}
	if f.decoder == nil {
		// Without buffer decoding, a small payload that expands a thousandfold is streamed too.
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeBuffersBelow(0),
			zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, err
		}
		f.decoder = decoder
	}
	return f.decoder, f.decoder.Reset(e.from(c.rest))
}

func (f *inflater) next(events io.Reader, limit int) (*event, error) {
	if _, err := io.ReadFull(events, f.header[:]); err != nil {
		return nil, err
	}
	e := &f.event
	e.setHeader(f.header[:])
	size := int64(e.size) - headerSize
	if size < 0 {
		return nil, errMalformed
	}
	if e.tailSize = max(size-int64(limit), 0); e.tailSize > 0 {
		e.tail = io.LimitReader(events, e.tailSize)
	}
	e.body = slices.Grow(e.body[:0], int(size-e.tailSize))[:size-e.tailSize]
	_, err := io.ReadFull(events, e.body)
	return e, err
}

func (f *inflater) close() {
	if f.decoder != nil {
		f.decoder.Close()
	}
}
