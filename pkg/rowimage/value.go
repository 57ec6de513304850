package rowimage

import (
	"math"
	"strconv"
	"time"

	"github.com/binsync/binsync/internal/packed"
	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/schema"
)

// value decodes a stored value. The result is valid until the next call.
func (d *Decoder) value(f *field, stored []byte) (v schema.Value, err error) {
	switch {
	case f.virtual:
		return nil, nil
	case f.encoding == verbatim:
		return stored, nil
	case d.scratch == nil:
		d.scratch = make([]byte, 0, 128) // not nil, which would be NULL
	}
	d.scratch, err = d.appendValue(d.scratch[:0], f, stored)
	return d.scratch, err
}

func (d *Decoder) appendValue(dst []byte, f *field, b []byte) ([]byte, error) {
	switch f.encoding {
	case signed:
		return strconv.AppendInt(dst, signExtend(littleEndian(b), len(b)), 10), nil
	case unsigned:
		return strconv.AppendUint(dst, littleEndian(b), 10), nil
	case bits:
		return strconv.AppendUint(dst, bigEndian(b), 10), nil
	case single:
		return appendFloat(dst, float64(math.Float32frombits(uint32(littleEndian(b)))))
	case double:
		return appendFloat(dst, math.Float64frombits(littleEndian(b)))
	case decimal:
		dst, valid := packed.AppendDecimal(dst, b, f.digits, f.scale)
		if !valid {
			return dst, errInvalid
		}
		return dst, nil
	case padded:
		if len(b) > f.size {
			return dst, errInvalid
		}
		return append(append(dst, b...), make([]byte, f.size-len(b))...), nil
	case compressed:
		return d.inflater.append(dst, b)
	case document:
		return mysqljson.AppendBinary(dst, b)
	default:
		return appendTemporal(dst, f, b), nil
	}
}

func appendFloat(dst []byte, f float64) ([]byte, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, errInvalid
	}
	return strconv.AppendFloat(dst, f, 'e', -1, 64), nil
}

func appendTemporal(dst []byte, f *field, b []byte) []byte {
	switch f.encoding {
	case year:
		if b[0] == 0 {
			return append(dst, '0')
		}
		return strconv.AppendUint(dst, 1900+uint64(b[0]), 10)
	case date:
		n := littleEndian(b)
		return packed.AppendDate(dst, n>>9, n>>5&15, n&31)
	case time2:
		return packed.AppendTime(dst, unpackTime(b), f.scale)
	case dateTime2:
		const offset = 1 << 39
		return packed.AppendDateTime(dst, (bigEndian(b[:5])-offset)<<packed.MicroBits|micros(b[5:]), f.scale)
	case timestamp2:
		return appendInstant(dst, bigEndian(b[:4]), micros(b[4:]), f.scale)
	case oldTime:
		n := signExtend(littleEndian(b), len(b))
		if n < 0 {
			dst, n = append(dst, '-'), -n
		}
		return appendDecimalClock(dst, uint64(n))
	case oldDateTime:
		day, clock := littleEndian(b)/1e6, littleEndian(b)%1e6
		return appendDecimalClock(append(packed.AppendDate(dst, day/1e4, day/100%100, day%100), ' '), clock)
	default:
		return appendInstant(dst, littleEndian(b), 0, 0)
	}
}

func appendDecimalClock(dst []byte, hhmmss uint64) []byte {
	return packed.AppendClock(dst, hhmmss/1e4, hhmmss/100%100, hhmmss%100)
}

// microsPerUnit gives the unit of a fraction that is stored in that many bytes.
var microsPerUnit = [...]uint64{0, 10000, 100, 1}

func micros(fraction []byte) uint64 { return bigEndian(fraction) * microsPerUnit[len(fraction)] }

// unpackTime reads a TIME. Clock and fraction together form one number, offset so that it sorts as bytes.
func unpackTime(b []byte) int64 {
	fractionBytes := len(b) - 3
	fractionBits := 8 * fractionBytes
	n, sign := int64(bigEndian(b))-1<<(8*len(b)-1), int64(1)
	if n < 0 {
		n, sign = -n, -1
	}
	fraction := n & (1<<fractionBits - 1) * int64(microsPerUnit[fractionBytes])
	return sign * (n>>fractionBits<<packed.MicroBits + fraction)
}

func appendInstant(dst []byte, seconds, micros uint64, scale int) []byte {
	if seconds == 0 && micros == 0 {
		return packed.AppendDateTime(dst, 0, scale)
	}
	t := time.Unix(int64(seconds), 0).UTC()
	year, month, day := t.Date()
	dst = append(packed.AppendDate(dst, uint64(year), uint64(month), uint64(day)), ' ')
	dst = packed.AppendClock(dst, seconds/3600%24, seconds/60%60, seconds%60)
	return packed.AppendFraction(dst, micros, scale)
}

func littleEndian(b []byte) (n uint64) {
	for i, c := range b {
		n |= uint64(c) << (8 * i)
	}
	return n
}

func bigEndian(b []byte) (n uint64) {
	for _, c := range b {
		n = n<<8 | uint64(c)
	}
	return n
}

func signExtend(n uint64, size int) int64 {
	unused := 64 - 8*size
	return int64(n<<unused) >> unused
}
