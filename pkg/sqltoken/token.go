// Package sqltoken splits SQL into tokens the way a MySQL or MariaDB server does. It knows no grammar.
package sqltoken

import "strings"

// Kind is a token's lexical class.
type Kind uint8

// The kinds of token.
const (
	End    Kind = iota // past the last token
	Word               // a keyword, a bare identifier or digits
	Quoted             // a quoted identifier
	String             // a string literal, without its introducer
	Symbol             // any other single byte
)

// Token is a piece of a statement, as it was written.
type Token struct {
	Kind  Kind
	Text  string
	Start int
}

// Stop is the offset just past the token.
func (t Token) Stop() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of the given keywords or symbols.
func (t Token) Is(words ...string) bool {
	if t.Kind != Word && t.Kind != Symbol {
		return false
	}
	for _, word := range words {
		// Equal lengths keep Unicode case folding from taking an identifier for a keyword.
		if len(word) == len(t.Text) && strings.EqualFold(word, t.Text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can be an identifier.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

var unescaper = strings.NewReplacer(`''`, `'`, `\0`, "\x00", `\n`, "\n", `\r`, "\r", `\Z`, "\x1a", `\'`, `'`, `\\`, `\`)

// Unquote returns the bytes of a string literal that a server printed.
func (t Token) Unquote() string {
	return unescaper.Replace(strings.TrimSuffix(strings.TrimPrefix(t.Text, "'"), "'"))
}
