package sharding

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// usualKeyLength sizes the stack buffers that spare most keys an allocation.
const usualKeyLength = 64

// appendUnits appends text as Java holds it, in UTF-16.
func appendUnits(units []uint16, text []byte) []uint16 {
	for _, r := range string(text) {
		units = utf16.AppendRune(units, r)
	}
	return units
}

func polynomial(units []uint16) int64 {
	var h int64
	for _, u := range units {
		h = 31*h + int64(u)
	}
	return h
}

// stringHash is String.hashCode.
func stringHash(text []byte) int32 {
	return int32(polynomial(appendUnits(make([]uint16, 0, usualKeyLength), text)))
}

// longHash is Long.hashCode.
func longHash(k int64) int32 { return int32(k ^ k>>32) }

// bigHash is BigInteger.hashCode.
func bigHash(k *big.Int) int32 {
	var h int32
	for word := range slices.Chunk(k.FillBytes(make([]byte, (k.BitLen()+31)/32*4)), 4) {
		h = 31*h + (int32(word[0])<<24 | int32(word[1])<<16 | int32(word[2])<<8 | int32(word[3]))
	}
	return h * int32(k.Sign())
}

// asciiDigits rewrites the digits of other scripts, which Java reads as numbers too.
func asciiDigits(text []byte) []byte {
	if utf8.RuneCount(text) == len(text) {
		return text
	}
	return bytes.Map(func(r rune) rune {
		if r > 0xffff || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, text)
}

// parseInteger is Integer.parseInt or Long.parseLong.
func parseInteger(text []byte, bits int) (int, error) {
	k, err := strconv.ParseInt(string(asciiDigits(text)), 10, bits)
	if err != nil {
		return 0, errNotInteger
	}
	return int(k), nil
}

// onLong adapts a function of a 64-bit key.
func onLong(f func(k int) (int, error)) Func {
	return func(key []byte) (int, error) {
		k, err := parseInteger(key, 64)
		if err != nil {
			return 0, err
		}
		return f(k)
	}
}

func abs(k int) int { return max(k, -k) }
