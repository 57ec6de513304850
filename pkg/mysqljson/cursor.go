package mysqljson

import "bytes"

// cursor steps through JSON text.
type cursor struct {
	text []byte
	at   int
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if c.text[c.at] != ' ' {
			return c.text[c.at]
		}
	}
	return 0
}

func (c *cursor) take(want byte) bool {
	if c.peek() != want {
		return false
	}
	c.at++
	return true
}

func (c *cursor) atEnd() bool { return c.peek() == 0 && c.at == len(c.text) }

// scalar returns the next number, literal, or string with its quotes. It is empty if there is none.
func (c *cursor) scalar() []byte {
	if c.peek() == '"' {
		return c.quoted()
	}
	start := c.at
	for c.at < len(c.text) && isWordByte(c.text[c.at]) {
		c.at++
	}
	word := c.text[start:c.at]
	if !isNumber(word) && string(word) != "null" && string(word) != "true" && string(word) != "false" {
		return nil
	}
	return word
}

func (c *cursor) quoted() []byte {
	if c.peek() != '"' {
		return nil
	}
	for i := c.at + 1; i < len(c.text); i++ {
		switch c.text[i] {
		case '\\':
			i++
		case '"':
			start := c.at
			c.at = i + 1
			return c.text[start:c.at]
		}
	}
	return nil
}

// members reads the object or array that comes next. It calls each at every value, with the value's
// quoted key if it has one.
func (c *cursor) members(each func(index int, key []byte) error) error {
	object, closing := c.peek() == '{', byte(']')
	if object {
		closing = '}'
	}
	c.at++
	for index := 0; !c.take(closing); index++ {
		if index > 0 && !c.take(',') {
			return errMalformed
		}
		var key []byte
		if object {
			if key = c.quoted(); key == nil || !c.take(':') {
				return errMalformed
			}
		}
		if err := each(index, key); err != nil {
			return err
		}
	}
	return nil
}

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c && c <= 'z' || c == '-' || c == '+' || c == '.'
}

// isNumber accepts digits with an optional sign, fraction and exponent.
func isNumber(word []byte) bool {
	rest, ok := cutDigits(bytes.TrimPrefix(word, []byte("-")))
	if ok && len(rest) > 0 && rest[0] == '.' {
		rest, ok = cutDigits(rest[1:])
	}
	if ok && len(rest) > 1 && rest[0] == 'e' {
		if rest[1] == '-' || rest[1] == '+' {
			rest = rest[1:]
		}
		rest, ok = cutDigits(rest[1:])
	}
	return ok && len(rest) == 0
}

func cutDigits(b []byte) (rest []byte, found bool) {
	n := 0
	for n < len(b) && isDigit(b[n]) {
		n++
	}
	return b[n:], n > 0
}
