package binlog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/go-mysql-org/go-mysql/replication"
)

// savepoint keeps a hash of its name, since a large transaction may set one for each row.
type savepoint struct {
	name  uint64
	start int64
}

// query follows transaction control, which the server words itself, and keeps any other statement.
func (a *assembler) query(e *event) (outcome, error) {
	if err := a.inTransaction(); err != nil {
		return unfinished, err
	}
	if e.kind == replication.MARIADB_QUERY_COMPRESSED_EVENT {
		if err := e.load(); err != nil {
			return unfinished, spoolError(err)
		}
	}
	q, err := parseQuery(e.kind, e.body)
	if err != nil {
		return unfinished, err
	}
	var argument []byte
	starts := func(verb string) (ok bool) {
		argument, ok = bytes.CutPrefix(q.sql, []byte(verb))
		return ok
	}
	switch begun := a.opening.begun; {
	case string(q.sql) == "BEGIN":
		a.opening.begun = true
	case string(q.sql) == "COMMIT", begun && starts("XA COMMIT "):
		return committed, nil
	case string(q.sql) == "ROLLBACK", begun && starts("XA ROLLBACK "):
		a.writer.undo(0)
		return committed, nil
	case starts("SAVEPOINT "):
		a.savepoints = append(a.savepoints, savepoint{savepointName(argument), a.writer.size()})
	case starts("ROLLBACK TO "):
		return unfinished, a.rollBackTo(argument)
	case starts("XA START "):
		a.opening.begun, a.opening.xa = true, true
	case starts("XA END "):
	case starts("XA COMMIT "):
		a.xid, err = parseXID(argument)
		return xaCommitted, err
	case starts("XA ROLLBACK "):
		a.xid, err = parseXID(argument)
		return xaRolledBack, err
	case begun:
		return unfinished, a.writer.add(e)
	case a.opening.tentative:
		return committed, nil
	default:
		return committed, a.writer.add(e)
	}
	return unfinished, nil
}

func (a *assembler) rollBackTo(quoted []byte) error {
	name := savepointName(quoted)
	for i, s := range slices.Backward(a.savepoints) {
		if s.name == name {
			a.writer.undo(s.start)
			a.savepoints = a.savepoints[:i+1]
			return nil
		}
	}
	if a.writer.size() == 0 {
		return nil
	}
	return unreadable(fmt.Sprintf("a transaction rolls back to the savepoint %s, which the log does not show", quoted))
}

// savepointName ignores case, as the server does, and the quotes, which depend on the session.
func savepointName(name []byte) uint64 {
	if n := len(name); n >= 2 && (name[0] == '`' || name[0] == '"') {
		name = bytes.ReplaceAll(name[1:n-1], []byte{name[0], name[0]}, name[:1])
	}
	return xxhash.Sum64(bytes.ToLower(name))
}
