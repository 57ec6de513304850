package binlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"
)

const (
	// A record is an event's kind (1 byte), time (4) and body size (4), then its body.
	recordHeader = 9
	fileBuffer   = 64 << 10
)

// spool is where bytes go once there are more of them than limit.
type spool struct {
	dir   string
	limit int
}

// scratch opens a file that has no name, so that no crash leaves it behind.
func (s spool) scratch() (*os.File, error) {
	f, err := os.CreateTemp(s.dir, "scratch-")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, spoolError(err)
	}
	return f, nil
}

// spoolError is transient: the stream starts again from the checkpoint, and passes once there is room.
func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spooling a transaction (state_dir needs room for the largest one): %w", err)
}

// span is a range of a body's bytes.
type span struct{ start, end int64 }

// body is the kept events of one transaction, as records in memory or in a file.
type body struct {
	records []byte
	file    *os.File
	inFile  span
	// undone lists, in order, the records whose rows were rolled back.
	undone []span
}

func (b *body) close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	*b = body{}
}

// record is one kept event. Its body is valid until the next record is read.
type record struct {
	kind replication.EventType
	time uint32
	body []byte
}

func appendRecordHeader(dst []byte, kind replication.EventType, time uint32, size int64) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(append(dst, byte(kind)), time), uint32(size))
}

// each visits the records in order, without the rows that were rolled back. A statement is visited
// even then, since it may have changed a table that cannot roll back.
func (b *body) each(visit func(record) error) error {
	size, memory, undone := int64(len(b.records)), cursor{rest: b.records}, b.undone
	take := func(n int64) ([]byte, error) { return memory.take(uint64(n)), nil }
	if b.file != nil {
		size = b.inFile.end - b.inFile.start
		take = fileTaker(io.NewSectionReader(b.file, b.inFile.start, size))
	}
	for at := int64(0); at < size; {
		header, err := take(recordHeader)
		if err != nil {
			return err
		}
		r := record{kind: replication.EventType(header[0]), time: binary.LittleEndian.Uint32(header[1:])}
		if r.body, err = take(int64(binary.LittleEndian.Uint32(header[5:]))); err != nil {
			return err
		}
		for len(undone) > 0 && undone[0].end <= at {
			undone = undone[1:]
		}
		if len(undone) == 0 || at < undone[0].start || !isRows(r.kind) {
			if err := visit(r); err != nil {
				return err
			}
		}
		at += recordHeader + int64(len(r.body))
	}
	return nil
}

func fileTaker(file io.Reader) func(n int64) ([]byte, error) {
	reader := bufio.NewReaderSize(file, fileBuffer)
	var buffer []byte
	return func(n int64) ([]byte, error) {
		buffer = slices.Grow(buffer[:0], int(n))[:n]
		_, err := io.ReadFull(reader, buffer)
		return buffer, spoolError(err)
	}
}

// bodyWriter collects one body after another.
type bodyWriter struct {
	spool   spool
	buffer  []byte
	file    *os.File
	spilled int64
	undone  []span
}

func (w *bodyWriter) size() int64 { return w.spilled + int64(len(w.buffer)) }

func (w *bodyWriter) add(e *event) error {
	if len(w.buffer)+recordHeader+len(e.body) > w.spool.limit {
		if err := w.spill(); err != nil {
			return err
		}
	}
	w.buffer = append(appendRecordHeader(w.buffer, e.kind, e.time, int64(len(e.body))+e.tailSize), e.body...)
	if e.tail == nil {
		return nil
	}
	if err := w.spill(); err != nil {
		return err
	}
	n, err := io.CopyN(w.file, e.tail, e.tailSize)
	w.spilled += n
	return spoolError(err)
}

func (w *bodyWriter) spill() (err error) {
	if w.file == nil {
		if w.file, err = w.spool.scratch(); err != nil {
			return err
		}
	}
	_, err = w.file.Write(w.buffer)
	w.spilled, w.buffer = w.size(), w.buffer[:0]
	return spoolError(err)
}

// undo rolls back the rows added since size returned start.
func (w *bodyWriter) undo(start int64) {
	for n := len(w.undone); n > 0 && w.undone[n-1].start >= start; n-- {
		w.undone = w.undone[:n-1]
	}
	if start < w.size() {
		w.undone = append(w.undone, span{start, w.size()})
	}
}

// finish hands the body over and starts the next.
func (w *bodyWriter) finish() (body, error) {
	b := body{undone: w.undone}
	if w.file != nil {
		if err := w.spill(); err != nil {
			return body{}, err
		}
		b.file, b.inFile, w.file = w.file, span{0, w.spilled}, nil
	} else if len(w.buffer) > 0 {
		b.records = bytes.Clone(w.buffer)
	}
	w.reset()
	return b, nil
}

func (w *bodyWriter) reset() {
	if w.file != nil {
		_ = w.file.Close()
	}
	*w = bodyWriter{spool: w.spool, buffer: w.buffer[:0]}
}
