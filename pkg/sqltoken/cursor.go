package sqltoken

// Cursor reads tokens on demand, so looking at the head of a long statement costs little.
// A copy of a Cursor is a bookmark.
type Cursor struct {
	lexer lexer
	next  Token
	stop  int
}

// NewCursor returns a cursor before the first token of sql.
func NewCursor(sql string, mode Mode) *Cursor {
	c := &Cursor{lexer: lexer{sql: sql, mode: mode}}
	c.next = c.lexer.next()
	return c
}

// Peek returns the next token without taking it.
func (c *Cursor) Peek() Token { return c.next }

// Done reports whether every token has been taken.
func (c *Cursor) Done() bool { return c.next.Kind == End }

// Offset is where the last token taken ends.
func (c *Cursor) Offset() int { return c.stop }

// Next takes one token.
func (c *Cursor) Next() Token {
	taken := c.next
	c.next, c.stop = c.lexer.next(), taken.Stop()
	return taken
}

// Name takes one token and returns the identifier that it spells.
func (c *Cursor) Name() string { return c.lexer.mode.Name(c.Next()) }

// Accept takes the given run of keywords or symbols if all of it comes next.
func (c *Cursor) Accept(words ...string) bool {
	ahead := *c
	for _, word := range words {
		if !ahead.next.Is(word) {
			return false
		}
		ahead.Next()
	}
	*c = ahead
	return true
}

// AcceptAny takes the next token if it is one of the given keywords or symbols.
func (c *Cursor) AcceptAny(words ...string) bool {
	found := c.next.Is(words...)
	if found {
		c.Next()
	}
	return found
}

// Skip takes one token, or a whole parenthesised group, and returns its text.
func (c *Cursor) Skip() string {
	start := c.next.Start
	for depth := 0; ; {
		switch token := c.Next(); {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		}
		if depth <= 0 || c.Done() {
			return c.Since(start)
		}
	}
}

// SkipTo stops before the first of the given keywords or symbols that is outside parentheses, or at the end.
// A word that follows a dot is an identifier, whatever it spells.
func (c *Cursor) SkipTo(words ...string) {
	for !c.Done() && !c.next.Is(words...) {
		if c.Skip() == "." && c.next.Kind == Word {
			c.Next()
		}
	}
}

// Since returns the text from an offset to the end of the last token taken.
func (c *Cursor) Since(start int) string { return c.lexer.sql[start:max(start, c.stop)] }

// Unwrap returns sql without the markers of its versioned comments, so that any run of its tokens stands alone.
// Ordinary comments go too.
func Unwrap(sql string, mode Mode) string {
	plain := make([]byte, 0, len(sql))
	for c := NewCursor(sql, mode); !c.Done(); {
		if len(plain) > 0 && c.next.Start > c.stop {
			plain = append(plain, ' ')
		}
		plain = append(plain, c.Next().Text...)
	}
	return string(plain)
}

// Replace offers each token of sql to edit. If edit takes tokens from the cursor, the text that it returns replaces them.
func Replace(sql string, mode Mode, edit func(c *Cursor, previous Token) string) string {
	var out []byte
	var previous Token
	copied := 0
	for c := NewCursor(sql, mode); !c.Done(); {
		first := c.next
		if text := edit(c, previous); c.next == first {
			c.Next()
		} else {
			out = append(append(out, sql[copied:first.Start]...), text...)
			copied = c.stop
		}
		previous = first
	}
	return string(out) + sql[copied:]
}

// List takes a parenthesised group and returns the text between its commas.
func (c *Cursor) List() []string {
	var items []string
	for more := c.Accept("("); more; more = c.Next().Is(",") {
		start := c.next.Start
		c.SkipTo(",", ")")
		items = append(items, c.Since(start))
	}
	return items
}

// Rest takes every remaining token and returns their text.
func (c *Cursor) Rest() string {
	start := c.next.Start
	c.SkipTo()
	return c.Since(start)
}
