package rowsql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"unsafe"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/schema"
)

// WriteSession prepares a connection for a Writer. Its strings are then bytes, which the server
// checks against each column's character set but does not convert, so it is no place for DDL.
const WriteSession = "SET NAMES binary, sql_mode='" + mysqlconn.SQLMode + "', time_zone='+00:00', " +
	"foreign_key_checks=0, unique_checks=1, sql_notes=0"

const (
	// statementBytes keeps a statement within the buffer that the driver reuses.
	statementBytes = 250 << 10
	// packetSlack leaves room in a packet for what surrounds a statement or a piece of a value.
	packetSlack = 128
	// loadBytes is the size from which LOAD DATA makes up for its two extra round trips.
	loadBytes = 32 << 10
	// keptBuffer is the most that a Writer keeps of the memory that a large row needed.
	keptBuffer = 4 << 20
	// deleteTerms keeps a DELETE within the range optimizer's memory, past which it scans the table.
	deleteTerms = 2000
)

// Writer writes rows on one connection, which has run WriteSession. After an error the caller must
// roll its transaction back.
type Writer struct {
	conn   *sql.Conn
	server mysqlconn.Server

	// The table of the current call.
	name   schema.Name
	def    *schema.Table
	fields []field

	buf, lines []byte
	// The rows of the current call, by the statement they need.
	plain, unloadable, blank []schema.Row
}

// NewWriter returns a Writer for a connection to that server.
func NewWriter(conn *sql.Conn, server mysqlconn.Server) *Writer {
	return &Writer{conn: conn, server: server}
}

// Replace writes rows in no particular order, evicting those that they collide with on any unique
// key. A row that is larger than max_allowed_packet, or that the server rejects for its values, is a
// fault.Halt. If LOAD DATA meets the rejection, the error is transient and the retry halts.
func (w *Writer) Replace(ctx context.Context, name schema.Name, def *schema.Table, rows []schema.Row) error {
	defer w.release()
	w.name, w.def, w.fields = name, def, w.fields[:0]
	for i := range def.Columns {
		w.fields = append(w.fields, newField(&def.Columns[i]))
		// A target that its owner made may count a key that the source does not.
		w.fields[i].counted = def.Columns[i].AutoIncrement || i == def.Key[0] && def.Columns[i].Kind == schema.Int
	}
	for _, row := range rows {
		if len(row) > w.server.MaxPacket && dataSize(row) > w.server.MaxPacket {
			return w.tooLarge(row, dataSize(row))
		}
	}
	plain := w.sortOut(rows)
	var err error
	if w.loads(plain) {
		err = w.load(ctx, plain)
	} else {
		err = w.insert(ctx, plain, w.strict)
	}
	if err != nil {
		return err
	}
	if err := w.insert(ctx, w.unloadable, w.strict); err != nil {
		return err
	}
	return w.insertBlankEnums(ctx, w.blank)
}

// sortOut sets aside the rows that LOAD DATA or strict mode cannot carry, and returns the others.
func (w *Writer) sortOut(rows []schema.Row) []schema.Row {
	last := -1
	for i, f := range w.fields {
		if f.Kind == schema.Enum || f.Kind == schema.JSON || f.counted {
			last = i
		}
	}
	if !slices.ContainsFunc(rows, func(row schema.Row) bool {
		blanks, unloadable := inspect(w.fields[:last+1], row)
		return blanks > 0 || unloadable
	}) {
		return rows
	}
	for _, row := range rows {
		switch blanks, unloadable := inspect(w.fields[:last+1], row); {
		case blanks > 0:
			w.blank = append(w.blank, row)
		case unloadable:
			w.unloadable = append(w.unloadable, row)
		default:
			w.plain = append(w.plain, row)
		}
	}
	return w.plain
}

// inspect counts a row's ENUMs of index 0, and reports whether LOAD DATA would change it otherwise.
func inspect(fields []field, row schema.Row) (blanks int, unloadable bool) {
	for i := range fields {
		var v schema.Value
		v, row = row.Next()
		switch f := &fields[i]; {
		case f.format == asDocument:
			unloadable = unloadable || mysqljson.Typed(v)
		case f.counted: // with a SET clause, MySQL 5.7 and MariaDB renumber 0 whatever the sql_mode
			unloadable = unloadable || string(v) == "0" || string(v) == "0e+00"
		case f.format == asOrdinal && f.Kind == schema.Enum && string(v) == "0":
			blanks++
		}
	}
	return blanks, unloadable
}

func reaches(rows []schema.Row, bytes int) bool {
	for _, row := range rows {
		if bytes -= len(row); bytes <= 0 {
			return true
		}
	}
	return false
}

func dataSize(row schema.Row) (size int) {
	for _, v := range row.Split(nil) {
		size += len(v)
	}
	return size
}

// Delete removes the rows with these keys, if there are any.
func (w *Writer) Delete(ctx context.Context, name schema.Name, def *schema.Table, keys []schema.Key) error {
	defer w.release()
	w.name, w.def = name, def
	for n := deleteTerms / len(def.Key); len(keys) > 0; {
		n = min(n, len(keys))
		if w.buildDelete(keys[:n]); n > 1 && len(w.buf) > w.statementLimit() {
			n /= 2
			continue
		}
		switch _, err := w.exec(ctx); {
		case err == nil:
			keys = keys[n:]
		case !rejectsValues(err):
			return fmt.Errorf("deleting from %s: %w", name, err)
		case n == 1:
			return w.rejected(keys[0], err)
		default: // finds the key to blame, if any: MySQL 5.7 rejects some decimals only within an OR
			n /= 2
		}
	}
	return nil
}

// buildDelete uses the form of DELETE that takes an index hint. A scan, which the optimizer prefers
// for a small table, would lock the rows of other writers.
func (w *Writer) buildDelete(keys []schema.Key) {
	w.buf = appendTable(append(w.buf[:0], "DELETE "...), w.name)
	w.buf = AppendKeyHint(appendTable(append(w.buf, " FROM "...), w.name), w.def)
	w.buf = AppendIn(append(w.buf, " WHERE "...), "", w.def, w.def.Key, keys)
}

func (w *Writer) packetLimit() int { return w.server.MaxPacket - packetSlack }

func (w *Writer) statementLimit() int { return min(statementBytes, w.packetLimit()) }

// exec runs the statement in buf. The driver has copied it by the time the call returns.
func (w *Writer) exec(ctx context.Context) (sql.Result, error) {
	return w.conn.ExecContext(ctx, unsafe.String(unsafe.SliceData(w.buf), len(w.buf))) //nolint:gosec // saves a copy of every row
}

// release lets go of the caller's rows and of unusually large buffers.
func (w *Writer) release() {
	for _, rows := range []*[]schema.Row{&w.plain, &w.unloadable, &w.blank} {
		clear(*rows)
		*rows = (*rows)[:0]
	}
	if cap(w.buf)+cap(w.lines) > keptBuffer {
		w.buf, w.lines = nil, nil
	}
}
