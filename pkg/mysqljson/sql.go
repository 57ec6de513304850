package mysqljson

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/internal/sqltext"
)

// AppendSQL appends the expression that makes a MySQL server of that version (80402 for 8.4.2)
// build the document. It fails for a scalar that no expression produces there.
func AppendSQL(dst, doc []byte, version int) ([]byte, error) {
	if !Typed(doc) {
		return sqltext.AppendUTF8(dst, doc), nil
	}
	e := expression{cursor: cursor{text: doc[:len(doc)-1]}, out: append(dst, "CAST("...), version: version}
	if err := e.value(0); err != nil {
		return dst, err
	}
	if !e.atEnd() || e.tags == 0 {
		return dst, errMalformed
	}
	return append(e.out, " AS JSON)"...), nil
}

type expression struct {
	cursor
	out     []byte
	version int
	tags    int // met so far
	scratch []byte
}

func (e *expression) raw(sql string) { e.out = append(e.out, sql...) }

func (e *expression) wrap(before string, text []byte, after string) {
	e.out = append(append(append(e.out, before...), text...), after...)
}

// parsed leaves text to the server's JSON parser.
func (e *expression) parsed(text []byte) {
	e.raw("CAST(")
	e.out = sqltext.AppendUTF8(e.out, text)
	e.raw(" AS JSON)")
}

func (e *expression) value(depth int) error {
	first := e.peek()
	if first == '{' || first == '[' {
		return e.container(depth + 1)
	}
	if isTag(first) {
		e.at++
	}
	text := e.scalar()
	switch {
	case len(text) == 0:
		return errMalformed
	case isTag(first):
		e.tags++
		return e.tagged(first, text)
	case first == '"':
		return e.string(text)
	}
	e.parsed(text)
	return nil
}

func (e *expression) container(depth int) error {
	if depth > maxDepth {
		return errMalformed
	}
	start, written, tags := e.at, len(e.out), e.tags
	if e.peek() == '{' {
		e.raw("JSON_OBJECT(")
	} else {
		e.raw("JSON_ARRAY(")
	}
	err := e.members(func(index int, key []byte) error {
		if index > 0 {
			e.raw(",")
		}
		if key != nil {
			if err := e.string(key); err != nil {
				return err
			}
			e.raw(",")
		}
		return e.value(depth)
	})
	e.raw(")")
	if e.tags == tags { // a plain part is shorter, and quicker for the server, as text
		e.out = e.out[:written]
		e.parsed(e.text[start:e.at])
	}
	return err
}

// string writes a canonical JSON string as an SQL string.
func (e *expression) string(quoted []byte) error {
	rest, plain := quoted[1:len(quoted)-1], e.scratch[:0]
	for {
		before, after, found := bytes.Cut(rest, []byte(`\`))
		plain = append(plain, before...)
		if !found {
			break
		}
		if i := bytes.IndexByte([]byte(shortLetters), after[0]); i >= 0 {
			plain, rest = append(plain, shortEscaped[i]), after[1:]
			continue
		}
		var err error
		if !bytes.HasPrefix(after, []byte("u00")) || len(after) < 5 {
			return errMalformed
		}
		if plain, err = hex.AppendDecode(plain, after[3:5]); err != nil {
			return errMalformed
		}
		rest = after[5:]
	}
	e.out, e.scratch = sqltext.AppendUTF8(e.out, plain), plain
	return nil
}

func (e *expression) tagged(tag byte, text []byte) error {
	if text[0] == '"' {
		return e.taggedString(tag, text)
	}
	switch {
	case !isNumber(text):
		return errMalformed
	case tag == tagUnsigned:
		e.wrap("CAST(", text, " AS UNSIGNED)")
	case tag == tagDouble && bytes.IndexByte(text, 'e') < 0:
		e.wrap("", text, "e0")
	case tag == tagDecimal && bytes.IndexByte(text, '.') < 0:
		e.wrap("", text, ".")
	default:
		e.wrap("", text, "")
	}
	return nil
}

func (e *expression) taggedString(tag byte, text []byte) error {
	if tag == tagOpaque {
		return e.opaque(text)
	}
	if temporalShape(text) == 0 {
		return errMalformed
	}
	switch bare := text[1 : len(text)-1]; tag {
	case tagDate:
		e.wrap("CAST('", bare, "' AS DATE)")
	case tagTime:
		if e.version < firstWithLongTimes && isLongTime(bare) {
			return e.inexpressible("TIME of 32 hours or more")
		}
		e.wrap("CAST('", bare, "' AS TIME(6))")
	case tagDateTime:
		e.wrap("CAST('", bare, "' AS DATETIME(6))")
	default:
		if e.version < firstWithJSONTable {
			return e.inexpressible("TIMESTAMP")
		}
		e.throughColumn("TIMESTAMP(6)", func() { e.wrap("CAST('", bare, "' AS DATETIME(6))") })
	}
	return nil
}

// firstWithLongTimes is the first version known to put every TIME into a document unchanged. Older
// ones take 32 hours for a day, and store 100:00:00 as 76:00:00.
const firstWithLongTimes = 90600

func isLongTime(text []byte) bool {
	hours, _, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte(":"))
	return len(hours) > 2 || string(hours) >= "32"
}

// firstWithJSONTable is the first version with JSON_TABLE, whose columns can give a scalar an SQL
// type that no cast produces.
const firstWithJSONTable = 80004

func (e *expression) throughColumn(sqlType string, value func()) {
	e.raw("(SELECT CAST(c AS JSON) FROM JSON_TABLE(CAST(")
	value()
	e.raw(" AS JSON),_utf8mb4'$' COLUMNS(c " + sqlType + " PATH _utf8mb4'$' ERROR ON ERROR)) j)")
}

func (e *expression) inexpressible(kind string) error {
	return fmt.Errorf("its JSON holds a %s, which no statement stores unchanged on this server", kind)
}

var blobTypes = map[byte]string{
	mysql.MYSQL_TYPE_TINY_BLOB: "TINYBLOB", mysql.MYSQL_TYPE_BLOB: "BLOB",
	mysql.MYSQL_TYPE_MEDIUM_BLOB: "MEDIUMBLOB", mysql.MYSQL_TYPE_LONG_BLOB: "LONGBLOB",
}

func (e *expression) opaque(text []byte) error {
	sqlType, data, ok := parseOpaque(text)
	if !ok {
		return errMalformed
	}
	literal := func() { e.out = sqltext.AppendHex(append(e.out, "_binary "...), data) }
	columns := e.version >= firstWithJSONTable
	switch {
	case sqlType == mysql.MYSQL_TYPE_BIT:
		return e.bit(data)
	case !isBlob(sqlType):
		return e.inexpressible(fmt.Sprintf("scalar of SQL type %d", sqlType))
	case columns && blobTypes[sqlType] != "":
		e.throughColumn(blobTypes[sqlType], literal)
	case columns && sqlType == mysql.MYSQL_TYPE_STRING && len(data) <= 255:
		e.throughColumn(fmt.Sprintf("BINARY(%d)", len(data)), literal)
	case !columns && sqlType == mysql.MYSQL_TYPE_VAR_STRING:
		e.raw("CONCAT(")
		literal()
		e.raw(")")
	default:
		literal()
	}
	return nil
}

func (e *expression) bit(data []byte) error {
	switch {
	case e.version < firstWithJSONTable:
		e.out = sqltext.AppendHex(e.out, data) // there a bare hexadecimal literal is a BIT
	case len(data) == 0 || len(data) > 8:
		return e.inexpressible(fmt.Sprintf("%d-byte BIT", len(data)))
	default:
		e.throughColumn(fmt.Sprintf("BIT(%d)", 8*len(data)), func() {
			e.out = append(sqltext.AppendHex(append(e.out, "CAST("...), data), " AS UNSIGNED)"...)
		})
	}
	return nil
}
