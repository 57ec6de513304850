package binlog

import (
	"bytes"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// query is the parts of a query event.
type query struct {
	errorCode             uint16
	status, database, sql []byte
}

func parseQuery(kind replication.EventType, body []byte) (query, error) {
	const threadAndDuration, loadFields = 8, 13
	c := cursor{rest: body}
	c.take(threadAndDuration)
	databaseSize, errorCode, statusSize := c.uint(1), c.uint(2), c.uint(2)
	if kind == replication.EXECUTE_LOAD_QUERY_EVENT {
		c.take(loadFields)
	}
	q := query{errorCode: uint16(errorCode), status: c.take(statusSize), database: c.take(databaseSize)}
	c.take(1)
	q.sql = c.rest
	if c.err == nil && kind == replication.MARIADB_QUERY_COMPRESSED_EVENT {
		q.sql, c.err = inflateMariaDB(q.sql)
	}
	return q, c.err
}

func inflateMariaDB(compressed []byte) ([]byte, error) {
	plain, err := mysql.DecompressMariadbData(compressed)
	if err != nil {
		return nil, errMalformed
	}
	return plain, nil
}

// Codes of a query's status variables.
const (
	statusFlags            = 0
	statusSQLMode          = 1
	statusCharset          = 4
	statusTimeZone         = 5
	statusCatalog          = 6
	statusInvoker          = 11
	statusDatabases        = 12
	statusMicroseconds     = 13
	statusUTF8MB4Collation = 18
	statusMariaDBMicros    = 128
)

// skippedStatus gives the sizes of the status variables that a Statement leaves out.
var skippedStatus = map[uint64]uint64{3: 4, 7: 2, 8: 2, 9: 8, 10: 4, 16: 1, 17: 8, 19: 1, 20: 1, 129: 8}

func (q *query) statement(seconds uint32) Statement {
	const noForeignKeyChecks, tooManyDatabases = 1 << 26, 254
	s := Statement{SQL: q.sql, Database: string(q.database), ErrorCode: q.errorCode, Time: time.Unix(int64(seconds), 0).UTC()}
	for c := (cursor{rest: q.status}); len(c.rest) > 0; {
		switch code := c.uint(1); code {
		case statusFlags:
			s.NoForeignKeyChecks = c.uint(4)&noForeignKeyChecks != 0
		case statusSQLMode:
			s.SQLMode = c.uint(8)
		case statusCharset:
			s.ClientCollation, s.ConnectionCollation, s.ServerCollation = uint16(c.uint(2)), uint16(c.uint(2)), uint16(c.uint(2))
		case statusTimeZone:
			s.TimeZone = string(c.counted())
		case statusCatalog:
			c.counted()
		case statusInvoker:
			c.counted()
			c.counted()
		case statusDatabases:
			for n := c.uint(1) % tooManyDatabases; n > 0; n-- {
				_, c.rest, _ = bytes.Cut(c.rest, []byte{0})
			}
		case statusMicroseconds, statusMariaDBMicros:
			s.Time = s.Time.Add(time.Duration(c.uint(3)) * time.Microsecond)
		case statusUTF8MB4Collation:
			s.UTF8MB4Collation = uint16(c.uint(2))
		default:
			size, known := skippedStatus[code]
			if !known { // servers add new variables last, and their own replicas stop here too
				return s
			}
			c.take(size)
		}
	}
	return s
}
