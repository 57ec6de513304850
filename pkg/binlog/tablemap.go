package binlog

import (
	"bytes"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/rowimage"
	"github.com/binsync/binsync/pkg/schema"
)

const (
	tableIDSize = 6
	// mostTableMaps bounds the cache: a server gives a table a new id each time it reopens it.
	mostTableMaps = 4096
)

// tableMap is a parsed table map event. The log repeats it before every statement.
type tableMap struct {
	raw     []byte
	name    schema.Name
	columns []byte // the rest of raw, parsed only for a table that is decoded

	wanted bool // the reader's answer from Options.Wants

	asked   uint64        // when def was last asked for
	def     *schema.Table // nil to skip the rows
	decoder *rowimage.Decoder
}

// tableMaps holds table maps by table id.
type tableMaps struct {
	byID       map[uint64]*tableMap
	lowerNames bool
}

func newTableMaps(lowerNames bool) tableMaps { return tableMaps{map[uint64]*tableMap{}, lowerNames} }

func (m *tableMaps) put(body []byte) (*tableMap, error) {
	c := cursor{rest: body}
	id := c.uint(tableIDSize)
	if t := m.byID[id]; t != nil && bytes.Equal(t.raw, c.rest) {
		return t, nil
	}
	t := &tableMap{raw: bytes.Clone(c.rest)}
	c.rest = t.raw
	c.take(2) // flags
	t.name.DB = m.readName(&c)
	t.name.Table = m.readName(&c)
	t.columns = c.rest
	m.byID[id] = t
	return t, c.err
}

func (m *tableMaps) readName(c *cursor) string {
	name := string(c.counted())
	c.take(1)
	return m.fold(name)
}

// fold spells a name as the server compares it.
func (m *tableMaps) fold(name string) string {
	if m.lowerNames {
		return strings.ToLower(name)
	}
	return name
}

// trim may be called between transactions.
func (m *tableMaps) trim() {
	if len(m.byID) > mostTableMaps {
		clear(m.byID)
	}
}

// layout returns the columns' types and metadata, the latter as go-mysql's TableMapEvent has it.
func (t *tableMap) layout() (types []byte, meta []uint16, err error) {
	const mariadbCompressedBlob, mariadbCompressedVarchar = 140, 141
	c := cursor{rest: t.columns}
	types = c.take(c.packed())
	c.rest = c.take(c.packed())
	meta = make([]uint16, len(types))
	for i, kind := range types {
		switch kind {
		case mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_NEWDECIMAL:
			meta[i] = uint16(c.uint(1)<<8 | c.uint(1))
		case mysql.MYSQL_TYPE_VAR_STRING, mysql.MYSQL_TYPE_VARCHAR, mysql.MYSQL_TYPE_BIT, mariadbCompressedVarchar:
			meta[i] = uint16(c.uint(2))
		case mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_DOUBLE, mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_GEOMETRY,
			mysql.MYSQL_TYPE_VECTOR, mysql.MYSQL_TYPE_JSON, mysql.MYSQL_TYPE_TIME2, mysql.MYSQL_TYPE_DATETIME2,
			mysql.MYSQL_TYPE_TIMESTAMP2, mariadbCompressedBlob:
			meta[i] = uint16(c.uint(1))
		}
	}
	return types, meta, c.err
}
