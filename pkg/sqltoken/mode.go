package sqltoken

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// Mode holds the session settings that change how text splits into tokens. The zero Mode reads UTF-8 with MySQL's defaults.
type Mode struct {
	ANSIQuotes         bool
	NoBackslashEscapes bool
	Brackets           bool   // [name] is an identifier, as in MariaDB's MSSQL mode
	MariaDB            bool   // /*M! ... */ holds code
	Charset            string // the client's character set
}

var encodings = map[string]encoding.Encoding{
	"big5": traditionalchinese.Big5, "euckr": korean.EUCKR,
	"gb2312": simplifiedchinese.GBK, "gbk": simplifiedchinese.GBK, "gb18030": simplifiedchinese.GB18030,
	"sjis": japanese.ShiftJIS, "cp932": japanese.ShiftJIS, "ujis": japanese.EUCJP, "eucjpms": japanese.EUCJP,
	"latin1": charmap.Windows1252, "latin2": charmap.ISO8859_2, "latin5": charmap.ISO8859_9, "latin7": charmap.ISO8859_13,
	"cp1250": charmap.Windows1250, "cp1251": charmap.Windows1251, "cp1256": charmap.Windows1256, "cp1257": charmap.Windows1257,
	"cp850": charmap.CodePage850, "cp852": charmap.CodePage852, "cp866": charmap.CodePage866,
	"koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U, "greek": charmap.ISO8859_7, "hebrew": charmap.ISO8859_8,
	"tis620": charmap.Windows874, "macroman": charmap.Macintosh, "dec8": charmap.ISO8859_1,
}

// Decode converts text in the mode's character set to UTF-8.
func (m Mode) Decode(text string) string {
	if from, ok := encodings[m.Charset]; ok {
		// These decoders replace bad bytes and never fail.
		text, _ = from.NewDecoder().String(text)
	}
	return text
}

// Name returns the identifier that a token spells, in UTF-8.
func (m Mode) Name(t Token) string {
	text := m.Decode(t.Text)
	if t.Kind != Quoted {
		return text
	}
	quote := string(closer(text[0]))
	return strings.ReplaceAll(strings.TrimSuffix(text[1:], quote), quote+quote, quote)
}

// width is how many bytes to step over at the start of text. In some character sets
// the second byte of a character can look like a backslash or a backtick.
func (m Mode) width(text string) int {
	if len(text) < 2 || text[0] < 0x81 || text[0] == 0xff || text[1] < 0x40 {
		return 1
	}
	switch m.Charset {
	case "gbk", "gb18030", "big5":
		return 2
	case "sjis", "cp932":
		if text[0] <= 0x9f || text[0] >= 0xe0 {
			return 2
		}
	}
	return 1
}

func closer(opener byte) byte {
	if opener == '[' {
		return ']'
	}
	return opener
}
