package packed

// MicroBits is the width of the microseconds at the low end of a packed time.
const MicroBits = 24

// MaxScale is the most fraction digits that a time has.
const MaxScale = 6

// AppendDate prints a date, which may be zero, partial or invalid.
func AppendDate(dst []byte, year, month, day uint64) []byte {
	dst = append(AppendDigits(dst, year, 4), '-')
	dst = append(AppendDigits(dst, month, 2), '-')
	return AppendDigits(dst, day, 2)
}

// AppendClock prints a time of day or an unsigned duration.
func AppendClock(dst []byte, hour, minute, second uint64) []byte {
	width := 2
	if hour > 99 {
		width = 3
	}
	dst = append(AppendDigits(dst, hour, width), ':')
	dst = append(AppendDigits(dst, minute, 2), ':')
	return AppendDigits(dst, second, 2)
}

// AppendFraction prints microseconds to scale digits.
func AppendFraction(dst []byte, micros uint64, scale int) []byte {
	if scale == 0 {
		return dst
	}
	return AppendDigits(append(dst, '.'), micros/powers[MaxScale-scale], scale)
}

// AppendDateOf prints the date of a packed DATETIME.
func AppendDateOf(dst []byte, packed uint64) []byte {
	days := packed >> (MicroBits + 17)
	months := days >> 5
	return AppendDate(dst, months/13, months%13, days&31)
}

// AppendDateTime prints a packed DATETIME.
func AppendDateTime(dst []byte, packed uint64, scale int) []byte {
	dst = append(AppendDateOf(dst, packed), ' ')
	return appendDuration(dst, packed&(1<<(MicroBits+17)-1), scale)
}

// AppendTime prints a packed TIME.
func AppendTime(dst []byte, packed int64, scale int) []byte {
	if packed < 0 {
		dst, packed = append(dst, '-'), -packed
	}
	return appendDuration(dst, uint64(packed), scale)
}

func appendDuration(dst []byte, packed uint64, scale int) []byte {
	clock := packed >> MicroBits
	dst = AppendClock(dst, clock>>12&1023, clock>>6&63, clock&63)
	return AppendFraction(dst, packed&(1<<MicroBits-1), scale)
}
