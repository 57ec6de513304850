package sqltoken

import "strings"

// lexer never fails: an unterminated string or comment runs to the end of the text.
type lexer struct {
	sql       string
	mode      Mode
	at        int
	versioned bool // inside /*! ... */
}

func (l *lexer) next() Token {
	l.skipBlanks()
	start, kind := l.at, Symbol
	if start == len(l.sql) {
		return Token{Start: start}
	}
	switch c := l.sql[start]; {
	case c == '`', c == '"' && l.mode.ANSIQuotes, c == '[' && l.mode.Brackets:
		kind = Quoted
		l.skipQuoted(closer(c), false)
	case c == '\'', c == '"':
		kind = String
		l.skipQuoted(c, !l.mode.NoBackslashEscapes)
	case isWordByte(c):
		kind = Word
		for l.at < len(l.sql) && isWordByte(l.sql[l.at]) {
			l.at += l.mode.width(l.sql[l.at:])
		}
	default:
		l.at++
	}
	return Token{Kind: kind, Text: l.sql[start:l.at], Start: start}
}

func (l *lexer) skipQuoted(quote byte, escapes bool) {
	for l.at++; l.at < len(l.sql); {
		c, more := l.sql[l.at], l.at+1 < len(l.sql)
		switch {
		case more && (c == '\\' && escapes || c == quote && l.sql[l.at+1] == quote):
			l.at += 2
		case c == quote:
			l.at++
			return
		default:
			l.at += l.mode.width(l.sql[l.at:])
		}
	}
}

// skipBlanks steps over space and comments. The inside of a versioned comment counts as code:
// a server that did not execute one blanks its "!" before it logs the statement.
func (l *lexer) skipBlanks() {
	for l.at < len(l.sql) {
		switch rest := l.sql[l.at:]; {
		case rest[0] <= ' ':
			l.at++
		case rest[0] == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			l.skipPast("\n")
		case strings.HasPrefix(rest, "/*!"), l.mode.MariaDB && strings.HasPrefix(rest, "/*M!"):
			l.skipPast("!")
			l.skipVersion()
			l.versioned = true
		case strings.HasPrefix(rest, "/*"):
			l.at += 2
			l.skipPast("*/")
		case l.versioned && strings.HasPrefix(rest, "*/"):
			l.at += 2
			l.versioned = false
		default:
			return
		}
	}
}

func (l *lexer) skipVersion() {
	const shortest, longest = 5, 6
	rest := l.sql[l.at:]
	if digits := len(rest) - len(strings.TrimLeft(rest, "0123456789")); digits >= shortest {
		l.at += min(digits, longest)
	}
}

func (l *lexer) skipPast(end string) {
	_, rest, _ := strings.Cut(l.sql[l.at:], end)
	l.at = len(l.sql) - len(rest)
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
