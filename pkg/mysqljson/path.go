package mysqljson

import (
	"bytes"
	"strconv"

	"github.com/binsync/binsync/internal/sqltext"
)

// Path is the place of a scalar in a document: one or more of the server's paths, each applied to
// the result of the one before, with a zero byte between them.
type Path []byte

func (p Path) element(index int) Path {
	return append(strconv.AppendInt(append(p, '['), int64(index), 10), ']')
}

func (p Path) member(quotedKey []byte) Path {
	if len(quotedKey) == len(`""`) {
		// MySQL 5.7 has no path for the empty key, but that key sorts first among all members.
		return append(p, ".*\x00$[0]"...)
	}
	return appendQuoted(append(p, '.'), quotedKey)
}

// AppendTypeSQL appends the expression for the JSON_TYPE at this place of a document, itself given
// as an SQL expression.
func (p Path) AppendTypeSQL(dst, document []byte) []byte {
	dst = append(dst, "JSON_TYPE("...)
	for range bytes.Count(p, []byte{0}) + 1 {
		dst = append(dst, "JSON_EXTRACT("...)
	}
	dst = append(dst, document...)
	for step := range bytes.SplitSeq(p, []byte{0}) {
		dst = append(sqltext.AppendUTF8(append(dst, ','), step), ')')
	}
	return append(dst, ')')
}
