package binlog

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// xid names an XA transaction, in the syntax of XA COMMIT.
type xid string

// The log keeps only 32 bits of the format in a PREPARE event.
func makeXID(gtrid, bqual []byte, format uint32) xid {
	return xid(fmt.Sprintf("X'%x',X'%x',%d", gtrid, bqual, format))
}

func parsePrepare(body []byte) (id xid, onePhase bool, err error) {
	c := cursor{rest: body}
	onePhase = c.uint(1) != 0
	format, gtridSize, bqualSize := c.uint(4), c.uint(4), c.uint(4)
	id = makeXID(c.take(gtridSize), c.take(bqualSize), uint32(format))
	return id, onePhase, c.err
}

var loggedXID = regexp.MustCompile(`^X'([[:xdigit:]]*)',X'([[:xdigit:]]*)',(-?\d+)`)

// parseXID reads what follows XA COMMIT or XA ROLLBACK, which the server writes in one form.
func parseXID(text []byte) (xid, error) {
	parts := loggedXID.FindStringSubmatch(string(text))
	if parts == nil {
		return "", errMalformed
	}
	format, err := strconv.ParseInt(parts[3], 10, 64)
	if err != nil {
		return "", errMalformed
	}
	return xid(fmt.Sprintf("X'%s',X'%s',%d", strings.ToLower(parts[1]), strings.ToLower(parts[2]), uint32(format))), nil
}
