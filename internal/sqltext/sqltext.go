// Package sqltext appends literals and identifiers to statements without allocating. The session
// must not have NO_BACKSLASH_ESCAPES, and its client character set must be binary or UTF-8.
package sqltext

import (
	"bytes"
	"encoding/hex"
	"strings"
)

// AppendString appends bytes as a quoted string. The server needs no escape but these two.
func AppendString(dst, s []byte) []byte {
	dst = append(dst, '\'')
	from := 0
	if bytes.IndexByte(s, '\'') >= 0 || bytes.IndexByte(s, '\\') >= 0 {
		for i, c := range s {
			if c == '\'' || c == '\\' {
				dst, from = append(append(dst, s[from:i]...), '\\'), i
			}
		}
	}
	return append(append(dst, s[from:]...), '\'')
}

// AppendUTF8 appends a string that is UTF-8 text whatever the connection's character set.
func AppendUTF8(dst, s []byte) []byte { return AppendString(append(dst, "_utf8mb4"...), s) }

// AppendHex appends bytes as a hexadecimal literal, which any connection may carry.
func AppendHex(dst, b []byte) []byte {
	return append(hex.AppendEncode(append(dst, "X'"...), b), '\'')
}

// AppendIdentifier appends a quoted name.
func AppendIdentifier(dst []byte, name string) []byte {
	return append(append(append(dst, '`'), strings.ReplaceAll(name, "`", "``")...), '`')
}
