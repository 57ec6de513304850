package sharding

import (
	"strconv"
	"strings"
	"time"
)

// datePattern is a Java date pattern such as yyyy-MM-dd.
type datePattern []dateToken

// dateToken is a run of one letter, or with no width one literal byte.
type dateToken struct {
	letter byte
	width  int
}

// fieldLetters gives the order of dateFields: year, month, day, hour, minute, second, fraction.
const fieldLetters = "yMdHmsS"

type dateFields [len(fieldLetters)]int

func splitPattern(text string) datePattern {
	var p datePattern
	quoted := false
	for _, c := range []byte(text) {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			p = append(p, dateToken{letter: c})
		case len(p) > 0 && p[len(p)-1].width > 0 && p[len(p)-1].letter == c:
			p[len(p)-1].width++
		default:
			p = append(p, dateToken{c, 1})
		}
	}
	return p
}

// pattern reads a pattern of numeric fields. One that only prints may also have yy and quarters.
func (s *setup) pattern(property, text string, printsOnly bool) datePattern {
	p := splitPattern(text)
	for _, t := range p {
		ok := t.width <= 2 && (strings.IndexByte(fieldLetters, t.letter) >= 0 || printsOnly && t.letter == 'Q')
		if t.letter == 'y' {
			ok = t.width == 4 || printsOnly && t.width == 2
		}
		if !ok && t.width > 0 && t.letter != 'S' {
			s.fail("property %s: %s is not supported in a date pattern, only yyyy, MM, dd, HH, mm, ss and S", property, strings.Repeat(string(t.letter), t.width))
		}
	}
	return p
}

func (p datePattern) has(letter byte) bool {
	for _, t := range p {
		if t.letter == letter && t.width > 0 {
			return true
		}
	}
	return false
}

// scan reads the fields. Lenient is SimpleDateFormat, where a field has any width unless the next
// one touches it and text may follow; the other is DateTimeFormatter.
func (p datePattern) scan(text []byte, lenient bool) (dateFields, bool) {
	fields := dateFields{1970, 1, 1}
	for i, t := range p {
		if t.width == 0 {
			if len(text) == 0 || text[0] != t.letter {
				return fields, false
			}
			text = text[1:]
			continue
		}
		least, most := t.width, t.width
		if lenient || t.width == 1 {
			least = 1
			if i+1 == len(p) || p[i+1].width == 0 {
				most = 9
			}
		}
		for lenient && len(text) > 0 && text[0] == ' ' {
			text = text[1:]
		}
		value, n := leadingNumber(text, most)
		if n < least {
			return fields, false
		}
		fields[strings.IndexByte(fieldLetters, t.letter)], text = value, text[n:]
	}
	return fields, lenient || len(text) == 0
}

func leadingNumber(text []byte, most int) (value, digits int) {
	for digits < min(most, len(text)) && text[digits] >= '0' && text[digits] <= '9' {
		value = value*10 + int(text[digits]-'0')
		digits++
	}
	return value, digits
}

// parseLenient lets fields roll over, so that February 30 is in March.
func (p datePattern) parseLenient(text []byte, zone *time.Location) (time.Time, bool) {
	f, ok := p.scan(asciiDigits(text), true)
	return time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*int(time.Millisecond), zone), ok
}

// parseSmart refuses fields out of range, but takes February 30 as that month's last day and
// 24:00:00 as the next midnight.
func (p datePattern) parseSmart(text []byte) (time.Time, bool) {
	f, ok := p.scan(text, false)
	ok = ok && f[0] >= 1 && f[1] >= 1 && f[1] <= 12 && f[2] >= 1 && f[2] <= 31 &&
		(f[3] < 24 && f[4] < 60 && f[5] < 60 || f[3] == 24 && f[4]+f[5] == 0)
	month := time.Month(f[1])
	return time.Date(f[0], month, min(f[2], daysIn(f[0], month)), f[3], f[4], f[5], 0, time.UTC), ok
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func (p datePattern) appendFormat(dst []byte, t time.Time) []byte {
	fields := dateFields{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
	for _, token := range p {
		switch {
		case token.width == 0:
			dst = append(dst, token.letter)
		case token.letter == 'Q':
			dst = appendPadded(dst, (fields[1]+2)/3, token.width)
		case token == dateToken{'y', 2}:
			dst = appendPadded(dst, fields[0]%100, 2)
		default:
			dst = appendPadded(dst, fields[strings.IndexByte(fieldLetters, token.letter)], token.width)
		}
	}
	return dst
}

func appendPadded(dst []byte, n, width int) []byte {
	digits := strconv.AppendInt(make([]byte, 0, 20), int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
