package valuetext

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

var numberPattern = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)

// IsNumber reports whether text is a decimal number without an exponent.
func IsNumber(text []byte) bool { return numberPattern.Match(text) }

// CutSign splits a leading + or - from a number.
func CutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// splitNumber returns a number's significant digits. Zero has none and is not negative.
func splitNumber(text []byte) (negative bool, whole, fraction []byte) {
	negative, text = CutSign(text)
	whole, fraction, _ = bytes.Cut(text, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	return negative && len(whole)+len(fraction) > 0, whole, fraction
}

// CompareNumbers orders two decimal numbers of any size.
func CompareNumbers(a, b []byte) int {
	aNegative, aWhole, aFraction := splitNumber(a)
	bNegative, bWhole, bFraction := splitNumber(b)
	order := 1
	if aNegative == bNegative {
		order = cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), bytes.Compare(aWhole, bWhole), bytes.Compare(aFraction, bFraction))
	}
	if aNegative {
		return -order
	}
	return order
}

// storeNumber spells a number as the server does for a column with that many fraction digits.
func storeNumber(text []byte, scale int) ([]byte, error) {
	if err := Number.Check(text); err != nil {
		return nil, err
	}
	negative, whole, fraction := splitNumber(text)
	if len(fraction) > scale {
		return nil, fmt.Errorf("%s has more than the column's %d fraction digits", text, scale)
	}
	if scale == 0 && len(whole) == len(text) {
		return text, nil
	}
	v := make([]byte, 0, len(whole)+scale+3)
	if negative {
		v = append(v, '-')
	}
	if len(whole) == 0 {
		v = append(v, '0')
	}
	v = append(v, whole...)
	if scale > 0 {
		v = append(append(v, '.'), fraction...)
		v = append(v, slices.Repeat([]byte("0"), scale-len(fraction))...)
	}
	return v, nil
}
