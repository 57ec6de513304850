// Package mysqljson carries the documents of MySQL's JSON type without loss.
//
// A document is held as JSON text in one canonical spelling, the same from a binlog (AppendBinary)
// as from a SELECT (Scanner). Text alone does not restore every scalar: a decimal would come back as
// a double, a date as a string, and some doubles with another last digit. Each such scalar has a tag
// byte before it, and the document then ends with a mark. Both are control characters, which JSON
// text cannot contain. Such a document is written by the SQL expression that AppendSQL builds.
package mysqljson

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// The tags, named for the type of the scalar that follows.
const (
	tagSigned byte = iota + 1
	tagUnsigned
	tagDouble
	tagDecimal
	tagDate
	tagTime
	tagDateTime
	tagTimestamp
	tagOpaque byte = 0x0e // skips the white space of JSON
	typedMark byte = 0x0f
)

// maxDepth is above the server's own limit of 100, and bounds recursion on damaged input.
const maxDepth = 128

var errMalformed = errors.New("malformed JSON document")

func isTag(c byte) bool { return c >= tagSigned && c <= tagTimestamp || c == tagOpaque }

// Typed reports whether a document needs more than its text to be restored.
func Typed(doc []byte) bool { return len(doc) > 0 && doc[len(doc)-1] == typedMark }

// Text appends a document as plain JSON text, as the server would show it.
func Text(dst, doc []byte) []byte {
	if !Typed(doc) {
		return append(dst, doc...)
	}
	for _, c := range doc[:len(doc)-1] {
		if !isTag(c) {
			dst = append(dst, c)
		}
	}
	return dst
}

// Comparable appends bytes that are equal for two documents exactly if their structure, values and
// JSON_TYPEs are. It drops the SQL type that a BLOB scalar was made from, since not every server
// can be told to store each of those.
func Comparable(dst, doc []byte) []byte {
	for Typed(doc) {
		before, after, found := bytes.Cut(doc, []byte{tagOpaque})
		if !found {
			break
		}
		dst, doc = append(append(dst, before...), tagOpaque), after
		if sqlType, rest, ok := cutOpaque(doc); ok && isBlob(sqlType) {
			doc = rest
		}
	}
	return append(dst, doc...)
}

// builder writes a document in its canonical form.
type builder struct {
	out   []byte
	typed bool
}

func (b *builder) tag(tag byte) {
	b.out, b.typed = append(b.out, tag), true
}

func (b *builder) raw(text string) { b.out = append(b.out, text...) }

func (b *builder) finish() []byte {
	if b.typed {
		return append(b.out, typedMark)
	}
	return b.out
}

// The server's parser takes an integer as unsigned exactly if it is above 32 bits.

func (b *builder) signed(n int64) {
	if n > math.MaxUint32 {
		b.tag(tagSigned)
	}
	b.out = strconv.AppendInt(b.out, n, 10)
}

func (b *builder) unsigned(n uint64) {
	if n <= math.MaxUint32 {
		b.tag(tagUnsigned)
	}
	b.out = strconv.AppendUint(b.out, n, 10)
}

func (b *builder) double(f float64) {
	var scratch [48]byte
	text := appendDouble(scratch[:0], f)
	if !parsesExactly(text) {
		b.tag(tagDouble)
	}
	b.out = append(b.out, text...)
}

// appendDouble spells a double as MySQL 8 does.
func appendDouble(dst []byte, f float64) []byte {
	if size := math.Abs(f); size == 0 || size >= 1e-15 && size < 1e15 {
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if plus := bytes.LastIndexByte(dst, '+'); plus >= 0 {
		dst = append(dst[:plus], dst[plus+1:]...)
	}
	return dst
}

// parsesExactly reports whether every server reads a double's text correctly. Before 9.x the parser
// multiplies or divides the digits by a power of ten, which rounds once only if a double holds both.
func parsesExactly(text []byte) bool {
	const exactDigits, exactPower = 1 << 53, 22
	mantissa, exponent, _ := bytes.Cut(text, []byte("e"))
	power := 0
	if len(exponent) > 0 {
		power, _ = strconv.Atoi(string(exponent))
	}
	if point := bytes.IndexByte(mantissa, '.'); point >= 0 {
		power -= len(mantissa) - point - 1
	}
	var digits uint64
	for _, c := range mantissa {
		if isDigit(c) {
			digits = digits*10 + uint64(c-'0')
		}
	}
	return digits < exactDigits && -exactPower <= power && power <= exactPower
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// string writes characters as a JSON string.
func (b *builder) string(s []byte) {
	b.raw(`"`)
	from := 0
	for i, c := range s {
		if c < ' ' || c == '"' || c == '\\' {
			b.out = appendEscape(append(b.out, s[from:i]...), c)
			from = i + 1
		}
	}
	b.out = append(append(b.out, s[from:]...), '"')
}

// The characters with a short escape, and the letter of each.
const (
	shortEscaped = "\"\\\b\f\n\r\t"
	shortLetters = `"\bfnrt`
)

func appendEscape(dst []byte, c byte) []byte {
	const hexDigits = "0123456789abcdef"
	if i := bytes.IndexByte([]byte(shortEscaped), c); i >= 0 {
		return append(dst, '\\', shortLetters[i])
	}
	return append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
}
