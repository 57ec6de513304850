package binlog

import (
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/schema"
)

// outcome is how a group of events ended.
type outcome uint8

const (
	unfinished outcome = iota
	moved              // no transaction: only the position advanced
	committed
	xaPrepared
	xaCommitted
	xaRolledBack
)

// transaction is one step of a stream.
type transaction struct {
	outcome outcome
	end     mark
	gtid    gtid
	micros  int64 // the commit time
	xid     xid
	body    body
}

// unreadable is the reason why the log cannot be followed past an event.
type unreadable string

func (u unreadable) Error() string { return string(u) }

// isUnreadable tells a fault of the log from one of the network or the disk.
func isUnreadable(err error) bool {
	_, ok := errors.AsType[unreadable](err)
	return ok || errors.Is(err, errMalformed)
}

// assembler groups events into transactions and drops those that nobody will decode.
type assembler struct {
	wants func(schema.Name) bool
	// keepXA keeps every table's rows in an XA transaction: a table may be added before its outcome.
	keepXA   bool
	tables   tableMaps
	writer   bodyWriter
	inflater inflater

	open       bool
	opening    opening
	xid        xid
	savepoints []savepoint
}

func newAssembler(wants func(schema.Name) bool, keepXA, lowerNames bool, sp spool) *assembler {
	return &assembler{wants: wants, keepXA: keepXA, tables: newTableMaps(lowerNames), writer: bodyWriter{spool: sp}}
}

// feed takes the next event. After any outcome but unfinished, the caller calls finish.
func (a *assembler) feed(e *event) (outcome, error) {
	if isRows(e.kind) {
		return unfinished, a.rows(e)
	}
	switch e.kind {
	case replication.TABLE_MAP_EVENT:
		return unfinished, a.tableMap(e)
	case replication.GTID_EVENT, replication.ANONYMOUS_GTID_EVENT, replication.GTID_TAGGED_LOG_EVENT, replication.MARIADB_GTID_EVENT:
		return unfinished, a.begin(e)
	case replication.QUERY_EVENT, replication.MARIADB_QUERY_COMPRESSED_EVENT, replication.EXECUTE_LOAD_QUERY_EVENT:
		return a.query(e)
	case replication.XID_EVENT:
		return committed, a.inTransaction()
	case replication.XA_PREPARE_LOG_EVENT:
		return a.prepare(e)
	case replication.TRANSACTION_PAYLOAD_EVENT:
		return a.payload(e)
	case replication.ROTATE_EVENT, replication.FORMAT_DESCRIPTION_EVENT, replication.MARIADB_START_ENCRYPTION_EVENT:
		a.reset() // a transaction that a crash cut off at the end of its file was rolled back
		return unfinished, nil
	case replication.INCIDENT_EVENT:
		c := cursor{rest: e.body}
		c.take(2)
		return unfinished, unreadable(fmt.Sprintf("the server logged an incident, so changes may be missing from the log: %q", c.counted()))
	case replication.HEARTBEAT_EVENT, replication.PREVIOUS_GTIDS_EVENT, replication.STOP_EVENT, replication.IGNORABLE_EVENT,
		replication.MARIADB_GTID_LIST_EVENT, replication.MARIADB_BINLOG_CHECKPOINT_EVENT,
		replication.ROWS_QUERY_EVENT, replication.MARIADB_ANNOTATE_ROWS_EVENT,
		replication.TRANSACTION_CONTEXT_EVENT, replication.VIEW_CHANGE_EVENT,
		// These give context to a statement-format write, and the handler sees that statement.
		replication.INTVAR_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT,
		replication.BEGIN_LOAD_QUERY_EVENT, replication.APPEND_BLOCK_EVENT, replication.DELETE_FILE_EVENT:
	default:
		if e.flags&replication.LOG_EVENT_IGNORABLE_F == 0 {
			return unfinished, unreadable(fmt.Sprintf("event type %d is unknown to this version of binsync", e.kind))
		}
	}
	if a.open {
		return unfinished, nil
	}
	return moved, nil
}

func (a *assembler) begin(e *event) (err error) {
	if a.open {
		return unreadable("a transaction starts inside another")
	}
	a.open = true
	a.opening, err = parseOpening(e)
	return err
}

func (a *assembler) inTransaction() error {
	if !a.open {
		return unreadable("an event stands outside any transaction")
	}
	return nil
}

func (a *assembler) tableMap(e *event) error {
	if err := a.inTransaction(); err != nil {
		return err
	}
	t, err := a.tables.put(e.body)
	if err != nil {
		return err
	}
	if t.wanted = a.opening.xa && a.keepXA || a.wants(t.name); !t.wanted {
		return nil
	}
	return a.writer.add(e)
}

func (a *assembler) rows(e *event) error {
	// An event with this id holds no rows and only ends a statement.
	const noTable = 0x00ffffff
	if err := a.inTransaction(); err != nil {
		return err
	}
	c := cursor{rest: e.body}
	id := c.uint(tableIDSize)
	switch t := a.tables.byID[id]; {
	case t == nil && id != noTable:
		return unreadable("a rows event has no table map")
	case t == nil || !t.wanted:
		return nil
	}
	return a.writer.add(e)
}

func (a *assembler) prepare(e *event) (outcome, error) {
	id, onePhase, err := parsePrepare(e.body)
	if err = errors.Join(err, a.inTransaction()); onePhase {
		return committed, err
	}
	a.xid = id
	return xaPrepared, err
}

// finish hands over the transaction that the last event ended.
func (a *assembler) finish(how outcome, last *event, end mark) (transaction, error) {
	t := transaction{outcome: how, end: end, gtid: a.opening.gtid, micros: a.opening.micros, xid: a.xid}
	if t.micros == 0 {
		t.micros = int64(last.time) * 1e6
	}
	var err error
	t.body, err = a.writer.finish()
	a.reset()
	return t, err
}

func (a *assembler) reset() {
	a.open, a.opening, a.xid, a.savepoints = false, opening{}, "", nil
	a.writer.reset()
	a.tables.trim()
}

func (a *assembler) close() {
	a.reset()
	a.inflater.close()
}
