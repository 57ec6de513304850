package valuetext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

type charset struct {
	encoding.Encoding
	wide bool // ASCII text has other bytes
}

var charsets = map[string]charset{
	"ascii":   {Encoding: charmap.Windows1252},
	"latin1":  {Encoding: charmap.Windows1252},
	"latin2":  {Encoding: charmap.ISO8859_2},
	"latin5":  {Encoding: charmap.ISO8859_9},
	"latin7":  {Encoding: charmap.ISO8859_13},
	"cp1250":  {Encoding: charmap.Windows1250},
	"cp1251":  {Encoding: charmap.Windows1251},
	"cp1256":  {Encoding: charmap.Windows1256},
	"cp1257":  {Encoding: charmap.Windows1257},
	"koi8r":   {Encoding: charmap.KOI8R},
	"gb2312":  {Encoding: simplifiedchinese.GBK},
	"gbk":     {Encoding: simplifiedchinese.GBK},
	"gb18030": {Encoding: simplifiedchinese.GB18030},
	"big5":    {Encoding: traditionalchinese.Big5},
	"cp932":   {Encoding: japanese.ShiftJIS},
	"euckr":   {Encoding: korean.EUCKR},
	"ucs2":    {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), true},
	"utf16":   {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), true},
	"utf16le": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true},
	"utf32":   {utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), true},
}

var errNoCharacter = errors.New("it holds a character that cannot be converted between UTF-8 and the column's character set")

// findCharset returns the conversions from and to a MySQL character set.
func findCharset(name string) (decode, encode Converter, err error) {
	if name == "utf8mb4" || name == "utf8mb3" || name == "utf8" {
		return unchanged, unchanged, nil
	}
	c, ok := charsets[name]
	if !ok {
		return nil, nil, fmt.Errorf("text in the character set %s cannot be read as Unicode", name)
	}
	return c.decode, c.encode, nil
}

func (c charset) same(v []byte) bool {
	return len(v) == 0 || !c.wide && !slices.ContainsFunc(v, func(b byte) bool { return b >= utf8.RuneSelf })
}

func (c charset) decode(v []byte) ([]byte, error) {
	if c.same(v) {
		return v, nil
	}
	text, err := c.NewDecoder().Bytes(v)
	// Decoders replace what they cannot read. Only a wide set holds the replacement character itself.
	if err != nil || !c.wide && bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errNoCharacter
	}
	return text, nil
}

func (c charset) encode(text []byte) ([]byte, error) {
	if c.same(text) {
		return text, nil
	}
	v, err := c.NewEncoder().Bytes(text)
	if err != nil {
		return nil, errNoCharacter
	}
	return v, nil
}
