package binlog

import (
	"hash/crc32"
	"io"
	"os"
)

// crcResidue is the CRC-32 of any bytes that end in their own CRC-32.
const crcResidue = 0x2144df1c

// packet receives one packet after another, keeping the start in memory and the rest in a file.
type packet struct {
	spool    spool
	peek     bool // the rest is checked and dropped
	head     []byte
	overflow *os.File
	spilled  int64
	crc      uint32 // of all but the packet's first byte, once there is an overflow
	err      error  // from the disk, since go-mysql reports a failed write as a broken connection
}

func (p *packet) Write(data []byte) (int, error) {
	n := min(len(data), p.spool.limit-len(p.head))
	p.head = append(p.head, data[:n]...)
	if n == len(data) {
		return n, nil
	}
	if p.spilled == 0 {
		p.crc = crc32.ChecksumIEEE(p.head[1:])
	}
	p.crc = crc32.Update(p.crc, crc32.IEEETable, data[n:])
	p.spilled += int64(len(data) - n)
	if p.peek {
		return len(data), nil
	}
	if p.overflow == nil {
		if p.overflow, p.err = p.spool.scratch(); p.err != nil {
			return n, p.err
		}
	}
	written, err := p.overflow.Write(data[n:])
	p.err = spoolError(err)
	return n + written, p.err
}

func (p *packet) reset() {
	if p.overflow != nil {
		_ = p.overflow.Close()
	}
	p.head, p.overflow, p.spilled = p.head[:0], nil, 0
}

// unwrap sets e to the event that follows the packet's first byte. It reports whether that is intact.
func (p *packet) unwrap(e *event, checksummed bool) bool {
	raw := p.head[1:]
	if len(raw) < headerSize {
		return false
	}
	e.setHeader(raw)
	size := int64(len(raw)) + p.spilled
	if size != int64(e.size) {
		return false
	}
	if checksummed {
		if p.spilled == 0 {
			p.crc = crc32.ChecksumIEEE(raw)
		}
		if size -= checksumSize; size < headerSize || p.crc != crcResidue {
			return false
		}
	}
	e.body = raw[headerSize:min(size, int64(len(raw)))]
	if e.tailSize = max(size-int64(len(raw)), 0); e.tailSize > 0 {
		e.tail = io.NewSectionReader(p.overflow, 0, e.tailSize)
	}
	return true
}
