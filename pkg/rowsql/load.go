package rowsql

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// The errors of MySQL 8 and of MariaDB for a LOAD DATA LOCAL that is switched off.
const (
	errLocalFilesDisabled = 3948
	errLocalInfileOff     = 4166
)

// readers numbers the readers in the driver's process-wide registry.
var readers atomic.Uint64

// refusedLoads holds the tables for which LOAD DATA has rejected or changed a value. Their rows
// are written with plain statements, which can be halved down to the row to blame. That must wait
// for the caller's retry, on a new Writer: the driver closes a connection whose upload has failed.
var refusedLoads sync.Map

type loadTarget struct {
	server string
	table  schema.Name
}

func (w *Writer) loadTarget() loadTarget { return loadTarget{w.server.Identity, w.name} }

func (w *Writer) loads(rows []schema.Row) bool {
	if !w.server.LocalInfile || !reaches(rows, loadBytes) {
		return false
	}
	_, refused := refusedLoads.Load(w.loadTarget())
	return !refused
}

// load streams rows through LOAD DATA LOCAL.
func (w *Writer) load(ctx context.Context, rows []schema.Row) error {
	err := w.runLoad(ctx, rows)
	switch code := mysqlconn.Code(err); {
	case err == nil:
		return nil
	case code == protocol.ER_NOT_ALLOWED_COMMAND, code == errLocalFilesDisabled, code == errLocalInfileOff:
		w.server.LocalInfile = false
		return w.insert(ctx, rows, w.strict)
	case rejectsValues(err):
		refusedLoads.Store(w.loadTarget(), true)
		return w.failed(fmt.Errorf("LOAD DATA refused a value, so the next try uses plain statements: %w", err))
	}
	return w.failed(err)
}

func (w *Writer) runLoad(ctx context.Context, rows []schema.Row) error {
	name := "binsync-" + strconv.FormatUint(readers.Add(1), 10)
	file := &loadFile{fields: w.fields, rows: rows, encoded: w.lines[:0]}
	mysql.RegisterReaderHandler(name, func() io.Reader { return file })
	defer mysql.DeregisterReaderHandler(name)

	w.buildLoad(name)
	result, err := w.exec(ctx)
	w.lines = file.encoded
	if err != nil {
		return err
	}
	if err := w.checkWarnings(ctx, 0); err != nil {
		return err
	}
	written, err := result.RowsAffected()
	if err == nil && written < int64(len(rows)) {
		return warning{message: fmt.Sprintf("%d of %d rows were stored", written, len(rows))}
	}
	return err
}

// buildLoad asks for REPLACE, without which LOAD DATA LOCAL would turn errors into warnings.
func (w *Writer) buildLoad(reader string) {
	w.buf = append(append(append(w.buf[:0], "LOAD DATA LOCAL INFILE 'Reader::"...), reader...), "' REPLACE INTO TABLE "...)
	w.buf = append(appendTable(w.buf, w.name), " CHARACTER SET binary"...)
	computed := func(f *field) bool {
		return f.format == asOrdinal || f.format == asDocument || f.format == asForeignText
	}
	w.appendColumns(computed)
	separator := " SET "
	for i := range w.fields {
		if f := &w.fields[i]; computed(f) {
			w.buf = append(AppendColumn(append(w.buf, separator...), "", f.Column), '=')
			w.buf, separator = f.appendFromVariable(w.buf, i), ","
		}
	}
}

// loadFile encodes rows as tab-separated lines while the driver reads them.
type loadFile struct {
	fields  []field
	rows    []schema.Row
	encoded []byte
	sent    int // of encoded
}

func (l *loadFile) Read(p []byte) (int, error) {
	if len(l.encoded)-l.sent < len(p) {
		l.encoded, l.sent = append(l.encoded[:0], l.encoded[l.sent:]...), 0
		for len(l.encoded) < len(p) && len(l.rows) > 0 {
			l.encoded, l.rows = appendLine(l.encoded, l.fields, l.rows[0]), l.rows[1:]
		}
	}
	n := copy(p, l.encoded[l.sent:])
	if l.sent += n; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func appendLine(dst []byte, fields []field, row schema.Row) []byte {
	listed := 0
	for i := range fields {
		f := &fields[i]
		var v schema.Value
		if v, row = row.Next(); f.format == asGenerated {
			continue
		}
		dst = appendSeparator(dst, listed, "\t")
		listed++
		switch {
		case v == nil:
			dst = append(dst, `\N`...)
		case f.format == asYear && string(v) == "0": // as text, that would be 2000
			dst = append(dst, "0000"...)
		default:
			dst = appendCell(dst, f.number(v))
		}
	}
	return append(dst, '\n')
}

func appendCell(dst, v []byte) []byte {
	const worthSearching = 16 // a shorter value is looked at sooner than three searches start
	from := 0
	if len(v) < worthSearching || bytes.IndexByte(v, '\\') >= 0 || bytes.IndexByte(v, '\t') >= 0 || bytes.IndexByte(v, '\n') >= 0 {
		for i, c := range v {
			if c == '\\' || c == '\t' || c == '\n' {
				dst, from = append(append(dst, v[from:i]...), '\\'), i
			}
		}
	}
	return append(dst, v[from:]...)
}
