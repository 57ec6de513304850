package rowsql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/internal/sqltext"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/schema"
)

// runner runs the statement in buf, which writes these rows.
type runner func(ctx context.Context, rows []schema.Row) error

func (w *Writer) strict(ctx context.Context, _ []schema.Row) error {
	_, err := w.exec(ctx)
	return err
}

// insert writes rows with REPLACE statements of a bounded size.
func (w *Writer) insert(ctx context.Context, rows []schema.Row, run runner) error {
	for len(rows) > 0 {
		n, err := w.buildInsert(rows)
		if err != nil {
			return err
		}
		if len(w.buf) > w.packetLimit() {
			err = w.insertStaged(ctx, rows[0], run)
		} else {
			err = run(ctx, rows[:n])
		}
		switch {
		case err == nil:
			rows = rows[n:]
		case !rejectsValues(err):
			return w.failed(err)
		case n == 1:
			return w.rejected(w.keyOf(rows[0]), err)
		default: // halve the statement until it is one row, to name that row
			if err := w.insert(ctx, rows[:n/2], run); err != nil {
				return err
			}
			if err := w.insert(ctx, rows[n/2:n], run); err != nil {
				return err
			}
			rows = rows[n:]
		}
	}
	return nil
}

// buildInsert puts as many rows into one statement as fit, and at least one.
func (w *Writer) buildInsert(rows []schema.Row) (n int, err error) {
	w.startInsert()
	limit := w.statementLimit()
	for i, row := range rows {
		before := len(w.buf)
		if i > 0 && before+len(row) > limit {
			return i, nil
		}
		w.buf = appendSeparator(w.buf, i, ",")
		if err := w.appendTuple(row, nil); err != nil {
			return 0, err
		}
		if i > 0 && len(w.buf) > limit {
			w.buf = w.buf[:before]
			return i, nil
		}
	}
	return len(rows), nil
}

func (w *Writer) startInsert() {
	w.buf = appendTable(append(w.buf[:0], "REPLACE INTO "...), w.name)
	w.appendColumns(func(*field) bool { return false })
	w.buf = append(w.buf, " VALUES "...)
}

// appendColumns lists the written columns, some of them by their variables.
func (w *Writer) appendColumns(byVariable func(*field) bool) {
	w.buf = append(w.buf, " ("...)
	listed := 0
	for i := range w.fields {
		f := &w.fields[i]
		if f.format == asGenerated {
			continue
		}
		w.buf = appendSeparator(w.buf, listed, ",")
		listed++
		if byVariable(f) {
			w.buf = appendVariable(w.buf, i)
		} else {
			w.buf = AppendColumn(w.buf, "", f.Column)
		}
	}
	w.buf = append(w.buf, ')')
}

// appendTuple appends a row's values, taking those of the staged columns from their variables.
func (w *Writer) appendTuple(row schema.Row, staged []int) (err error) {
	buf, rest, listed := w.buf, row, 0
	buf = append(buf, '(')
	for i := range w.fields {
		f := &w.fields[i]
		var v schema.Value
		if v, rest = rest.Next(); f.format == asGenerated {
			continue
		}
		buf = appendSeparator(buf, listed, ",")
		listed++
		switch {
		case v == nil:
			buf = append(buf, "NULL"...)
		case staged != nil && slices.Contains(staged, i):
			buf = f.appendFromVariable(buf, i)
		case f.format == asBytes:
			buf = sqltext.AppendString(buf, v)
		case f.format == asForeignText:
			buf = sqltext.AppendString(appendIntroducer(buf, f.Column), v)
		case f.format == asDocument:
			if buf, err = mysqljson.AppendSQL(buf, v, w.server.Number); err != nil {
				return w.rejected(w.keyOf(row), fmt.Errorf("column %s: %w", f.Name, err))
			}
		default:
			buf = appendNumeric(buf, f.number(v))
		}
	}
	buf = append(buf, ')')
	w.buf = buf
	return nil
}

// insertStaged writes a row that fits into a packet but whose statement, with its escapes, does
// not. The row's strings go ahead of it into user variables.
func (w *Writer) insertStaged(ctx context.Context, row schema.Row, run runner) error {
	const longerThanVariable = 64
	var staged []int
	for i, v := range row.Split(nil) {
		f := &w.fields[i]
		if len(v) < longerThanVariable || f.format == asGenerated || isNumeric(f.Kind) || f.format == asDocument && mysqljson.Typed(v) {
			continue
		}
		if err := w.stage(ctx, i, v); err != nil {
			return err
		}
		staged = append(staged, i)
	}
	w.startInsert()
	if err := w.appendTuple(row, staged); err != nil {
		return err
	}
	if len(w.buf) > w.packetLimit() {
		return w.tooLarge(row, len(w.buf)+packetSlack)
	}
	if err := run(ctx, []schema.Row{row}); err != nil {
		return err
	}
	for _, column := range staged { // frees the server's memory
		w.buf = append(appendVariable(append(w.buf[:0], "SET "...), column), "=NULL"...)
		if _, err := w.exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) stage(ctx context.Context, column int, v schema.Value) error {
	first := true
	for piece := range slices.Chunk(v, w.packetLimit()/2-packetSlack) {
		w.buf = append(appendVariable(append(w.buf[:0], "SET "...), column), "=CONCAT("...)
		if !first {
			w.buf = append(appendVariable(w.buf, column), ',')
		}
		w.buf, first = append(sqltext.AppendString(w.buf, piece), ')'), false
		if _, err := w.exec(ctx); err != nil {
			return err
		}
	}
	// Past max_allowed_packet, CONCAT gives NULL and no error.
	var lost bool
	err := w.conn.QueryRowContext(ctx, string(appendVariable([]byte("SELECT "), column))+" IS NULL").Scan(&lost)
	if err == nil && lost {
		return errPacketLowered
	}
	return err
}

// errPacketLowered is transient: the next try learns the new limit, and names the row that exceeds it.
var errPacketLowered = errors.New("the target's max_allowed_packet was lowered")

var lenientMode = strings.Replace(mysqlconn.SQLMode, "STRICT_ALL_TABLES,", "", 1)

// insertBlankEnums writes rows with an ENUM of index 0, which only a lenient session stores. Each
// such value raises one warning; any further warning means that something else was changed.
func (w *Writer) insertBlankEnums(ctx context.Context, rows []schema.Row) error {
	if len(rows) == 0 {
		return nil
	}
	if err := w.setMode(ctx, lenientMode); err != nil {
		return err
	}
	err := w.insert(ctx, rows, func(ctx context.Context, rows []schema.Row) error {
		if _, err := w.exec(ctx); err != nil {
			return err
		}
		expected := 0
		for _, row := range rows {
			blanks, _ := inspect(w.fields, row)
			expected += blanks
		}
		return w.checkWarnings(ctx, expected)
	})
	// The connection must not stay lenient, even if the caller has given up.
	return errors.Join(err, w.setMode(context.WithoutCancel(ctx), mysqlconn.SQLMode))
}

func (w *Writer) setMode(ctx context.Context, mode string) error {
	if _, err := w.conn.ExecContext(ctx, "SET sql_mode='"+mode+"'"); err != nil {
		return w.failed(err)
	}
	return nil
}
