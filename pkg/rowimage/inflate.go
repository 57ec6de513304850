package rowimage

import (
	"bytes"
	"compress/flate"
	"io"
)

// inflater expands the values of MariaDB's COMPRESSED columns. Such a value starts with a byte that
// is 0 if the rest is plain, and otherwise gives the method and the width of the original length.
type inflater struct {
	source bytes.Reader
	flate  io.Reader
}

const (
	methodZlib = 8
	bareStream = 0x08 // without zlib's header and checksum
	widthMask  = 0x07
	zlibHeader = 2
)

func (z *inflater) append(dst, stored []byte) ([]byte, error) {
	if len(stored) == 0 {
		return dst, nil
	}
	header, rest := stored[0], stored[1:]
	if header>>4 == 0 {
		return append(dst, rest...), nil
	}
	width := int(header & widthMask)
	start := width
	if header&bareStream == 0 {
		start += zlibHeader
	}
	if header>>4 != methodZlib || len(rest) < start {
		return dst, errInvalid
	}
	z.source.Reset(rest[start:])
	if z.flate == nil {
		z.flate = flate.NewReader(&z.source)
	} else if err := z.flate.(flate.Resetter).Reset(&z.source, nil); err != nil { //nolint:forcetypeassert // promised by flate.NewReader
		return dst, err
	}
	out := bytes.NewBuffer(dst)
	_, err := io.CopyN(out, z.flate, int64(bigEndian(rest[:width])))
	return out.Bytes(), err
}
