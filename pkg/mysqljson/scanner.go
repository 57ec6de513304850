package mysqljson

import (
	"bytes"
	"strconv"
)

// Scanner turns the text that a SELECT returns into a document. It keeps its memory between calls.
type Scanner struct {
	builder
	cursor
	path   Path
	typeOf func(Path) []byte
}

// Append appends the document that text shows. It calls typeOf, in the order of the text, for each
// scalar whose type the text leaves open; the answer is what JSON_TYPE says of that place. A scalar
// is taken as it looks if the answer is nil or does not fit, as when the row has changed since.
func (s *Scanner) Append(dst, text []byte, typeOf func(Path) []byte) ([]byte, error) {
	*s = Scanner{builder: builder{out: dst}, cursor: cursor{text: text}, path: append(s.path[:0], '$'), typeOf: typeOf}
	if err := s.value(0); err != nil || !s.atEnd() {
		return dst, errMalformed
	}
	return s.finish(), nil
}

func (s *Scanner) value(depth int) error {
	switch s.peek() {
	case '{':
		return s.container("{}", depth+1)
	case '[':
		return s.container("[]", depth+1)
	}
	switch text := s.scalar(); {
	case len(text) == 0:
		return errMalformed
	case text[0] == '"':
		s.stringLike(text)
	case text[0] == '-' || isDigit(text[0]):
		return s.number(text)
	default:
		s.out = append(s.out, text...)
	}
	return nil
}

func (s *Scanner) container(brackets string, depth int) error {
	if depth > maxDepth {
		return errMalformed
	}
	s.raw(brackets[:1])
	parent := len(s.path)
	err := s.members(func(index int, key []byte) error {
		if index > 0 {
			s.raw(", ")
		}
		if key == nil {
			s.path = s.path[:parent].element(index)
		} else {
			s.out = appendQuoted(s.out, key)
			s.raw(": ")
			s.path = s.path[:parent].member(key)
		}
		return s.value(depth)
	})
	s.raw(brackets[1:])
	return err
}

// appendQuoted copies a JSON string. MySQL 5.7 leaves some control characters unescaped.
func appendQuoted(dst, text []byte) []byte {
	from := 0
	for i, c := range text {
		if c < ' ' {
			dst = appendEscape(append(dst, text[from:i]...), c)
			from = i + 1
		}
	}
	return append(dst, text[from:]...)
}

func (s *Scanner) number(text []byte) error {
	if bytes.IndexByte(text, 'e') < 0 { // only a double is shown with an exponent
		kind := s.typeOf(s.path)
		if string(kind) == "DECIMAL" {
			s.tag(tagDecimal)
			s.out = append(s.out, text...)
			return nil
		}
		// MySQL 5.7 shows a whole double like an integer.
		if string(kind) != "DOUBLE" && bytes.IndexByte(text, '.') < 0 && s.integer(text, string(kind) == "UNSIGNED INTEGER") {
			return nil
		}
	}
	f, err := strconv.ParseFloat(string(text), 64)
	s.double(f)
	return err
}

func (s *Scanner) integer(text []byte, unsigned bool) bool {
	if !unsigned || text[0] == '-' {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			s.signed(n)
			return true
		}
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err == nil {
		s.unsigned(n)
	}
	return err == nil
}

// stringLike handles a string, or a date, time or binary scalar, all of which are shown in quotes.
func (s *Scanner) stringLike(text []byte) {
	if bytes.HasPrefix(text, []byte(opaquePrefix)) {
		if kind := string(s.typeOf(s.path)); kind == "BLOB" || kind == "BIT" || kind == "OPAQUE" {
			if sqlType, data, ok := parseOpaque(text); ok {
				s.blob(sqlType, data)
				return
			}
		}
	} else if shape := temporalShape(text); shape != 0 {
		switch kind := string(s.typeOf(s.path)); {
		case shape == tagDate && kind == "DATE", shape == tagTime && kind == "TIME", shape == tagDateTime && kind == "DATETIME":
			s.tag(shape)
		case shape == tagDateTime && kind == "TIMESTAMP":
			s.tag(tagTimestamp)
		}
	}
	s.out = appendQuoted(s.out, text)
}

// temporalShape returns the tag of the type that a quoted text looks like, or 0.
func temporalShape(text []byte) byte {
	text = text[1 : len(text)-1]
	duration := bytes.TrimPrefix(text, []byte("-"))
	switch {
	case matches(text, "0000-00-00"):
		return tagDate
	case matches(text, "0000-00-00 00:00:00.000000"):
		return tagDateTime
	case matches(duration, "00:00:00.000000"), matches(duration, "000:00:00.000000"):
		return tagTime
	}
	return 0
}

// matches compares text with a pattern in which 0 stands for any digit.
func matches(text []byte, pattern string) bool {
	if len(text) != len(pattern) {
		return false
	}
	for i, c := range text {
		if c != pattern[i] && (pattern[i] != '0' || !isDigit(c)) {
			return false
		}
	}
	return true
}
