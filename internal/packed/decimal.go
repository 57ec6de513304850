// Package packed prints the binary decimals and times that MySQL uses both in row images and
// inside JSON documents.
package packed

const (
	groupDigits = 9
	groupBytes  = 4
)

var (
	// bytesFor gives the size of a group of that many digits.
	bytesFor = [groupDigits + 1]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}
	powers   = [groupDigits + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}
)

// DecimalSize returns the bytes that a decimal takes, or 0 if there is no such decimal type.
func DecimalSize(precision, scale int) int {
	if scale > precision {
		return 0
	}
	size := func(digits int) int { return digits/groupDigits*groupBytes + bytesFor[digits%groupDigits] }
	return size(precision-scale) + size(scale)
}

// AppendDecimal prints the decimal in b, which has DecimalSize bytes. It reports false if b holds
// no valid digits.
func AppendDecimal(dst, b []byte, precision, scale int) ([]byte, bool) {
	groups := decimalGroups{rest: b, signBit: 0x80, valid: true}
	start := len(dst)
	if b[0]&0x80 == 0 {
		groups.invert = 0xff
		dst = append(dst, '-')
	}
	whole := len(dst)
	dst = append(dst, '0')
	for left := precision - scale; left > 0; {
		digits := (left-1)%groupDigits + 1 // the short group comes first
		dst = AppendDigits(dst, groups.next(digits), digits)
		left -= digits
	}
	first := whole
	for first < len(dst)-1 && dst[first] == '0' {
		first++
	}
	dst = append(dst[:whole], dst[first:]...)
	if scale > 0 {
		dst = append(dst, '.')
	}
	for left := scale; left > 0; left -= groupDigits {
		digits := min(left, groupDigits)
		dst = AppendDigits(dst, groups.next(digits), digits)
	}
	if !groups.nonZero { // the server prints a negative zero without its sign
		dst = append(dst[:start], dst[whole:]...)
	}
	return dst, groups.valid
}

// decimalGroups reads big-endian groups of digits. The first bit is set for a positive number, and
// a negative one has all its bits inverted.
type decimalGroups struct {
	rest            []byte
	signBit, invert byte
	nonZero, valid  bool
}

func (g *decimalGroups) next(digits int) uint64 {
	var n uint64
	for _, c := range g.rest[:bytesFor[digits]] {
		n = n<<8 | uint64(c^g.invert^g.signBit)
		g.signBit = 0
	}
	g.rest = g.rest[bytesFor[digits]:]
	g.nonZero = g.nonZero || n != 0
	g.valid = g.valid && n < powers[digits]
	return n
}

// AppendDigits prints the last width digits of n, with leading zeros. The width is at most 9.
func AppendDigits(dst []byte, n uint64, width int) []byte {
	dst = append(dst, "000000000"[:width]...)
	for i := len(dst) - 1; i >= len(dst)-width; i-- {
		dst[i] = '0' + byte(n%10)
		n /= 10
	}
	return dst
}
