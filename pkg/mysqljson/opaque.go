package mysqljson

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/internal/packed"
)

// opaquePrefix starts the text of a binary scalar. Its SQL type, a colon and base64 follow.
const opaquePrefix = `"base64:type`

// opaque writes a scalar that the binary form stores as an SQL type and its bytes.
func (b *builder) opaque(sqlType byte, data []byte) error {
	switch sqlType {
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return b.decimal(data)
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		if len(data) != 8 {
			return errMalformed
		}
		b.temporal(sqlType, binary.LittleEndian.Uint64(data))
	default:
		b.blob(sqlType, data)
	}
	return nil
}

func (b *builder) decimal(data []byte) error {
	if len(data) < 3 {
		return errMalformed
	}
	precision, scale, digits := int(data[0]), int(data[1]), data[2:]
	if len(digits) != packed.DecimalSize(precision, scale) {
		return errMalformed
	}
	b.tag(tagDecimal)
	var valid bool
	if b.out, valid = packed.AppendDecimal(b.out, digits, precision, scale); !valid {
		return errMalformed
	}
	return nil
}

func (b *builder) temporal(sqlType byte, n uint64) {
	switch sqlType {
	case mysql.MYSQL_TYPE_DATE:
		b.tag(tagDate)
		b.out = packed.AppendDateOf(append(b.out, '"'), n)
	case mysql.MYSQL_TYPE_TIME:
		b.tag(tagTime)
		b.out = packed.AppendTime(append(b.out, '"'), int64(n), packed.MaxScale)
	case mysql.MYSQL_TYPE_DATETIME:
		b.tag(tagDateTime)
		b.out = packed.AppendDateTime(append(b.out, '"'), n, packed.MaxScale)
	default:
		b.tag(tagTimestamp)
		b.out = packed.AppendDateTime(append(b.out, '"'), n, packed.MaxScale)
	}
	b.raw(`"`)
}

func (b *builder) blob(sqlType byte, data []byte) {
	b.tag(tagOpaque)
	b.raw(opaquePrefix)
	b.out = append(strconv.AppendUint(b.out, uint64(sqlType), 10), ':')
	b.out = append(base64.StdEncoding.AppendEncode(b.out, data), '"')
}

// cutOpaque splits the text of a binary scalar before its base64.
func cutOpaque(text []byte) (sqlType byte, rest []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, []byte(opaquePrefix))
	if !ok {
		return 0, nil, false
	}
	number, rest, ok := bytes.Cut(text, []byte(":"))
	if !ok || len(number) > 3 {
		return 0, nil, false
	}
	n, err := strconv.ParseUint(string(number), 10, 8)
	return byte(n), rest, err == nil
}

// parseOpaque reads the quoted text of a binary scalar. The server breaks long base64 into lines.
func parseOpaque(text []byte) (sqlType byte, data []byte, ok bool) {
	sqlType, rest, ok := cutOpaque(text)
	if !ok {
		return 0, nil, false
	}
	encoded := bytes.ReplaceAll(bytes.TrimSuffix(rest, []byte(`"`)), []byte(`\n`), nil)
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	return sqlType, data, err == nil
}

// isBlob reports whether JSON_TYPE calls a scalar of that SQL type a BLOB.
func isBlob(sqlType byte) bool {
	return sqlType == mysql.MYSQL_TYPE_VARCHAR || sqlType >= mysql.MYSQL_TYPE_TINY_BLOB && sqlType <= mysql.MYSQL_TYPE_STRING
}
