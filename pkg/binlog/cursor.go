package binlog

import (
	"errors"
	"math/bits"
)

var errMalformed = errors.New("the event is malformed")

// cursor reads the fields of an event. Past the end it returns zeros and remembers that in err.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.err = nil, errMalformed
		return nil
	}
	field := c.rest[:n:n]
	c.rest = c.rest[n:]
	return field
}

// uint reads a little-endian number of n bytes.
func (c *cursor) uint(n uint64) (v uint64) {
	for i, b := range c.take(n) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// counted reads bytes that follow their one-byte length.
func (c *cursor) counted() []byte { return c.take(c.uint(1)) }

// packed reads the protocol's length-encoded integer.
func (c *cursor) packed() uint64 {
	switch first := c.uint(1); first {
	case 0xfc:
		return c.uint(2)
	case 0xfd:
		return c.uint(3)
	case 0xfe:
		return c.uint(8)
	default:
		return first
	}
}

// varint reads an integer of MySQL's serialization format, whose trailing one bits count its
// further bytes.
func (c *cursor) varint() uint64 {
	first := c.uint(1)
	more := uint64(bits.TrailingZeros64(^first))
	if more == 8 {
		return c.uint(8)
	}
	return (first | c.uint(more)<<8) >> (more + 1)
}
