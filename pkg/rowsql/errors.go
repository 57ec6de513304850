package rowsql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// warning is the server's report that it stored something other than it was given.
type warning struct {
	code    uint16
	message string
}

func (w warning) Error() string { return fmt.Sprintf("warning %d: %s", w.code, w.message) }

// valueErrors are the errors that a row's values cause, apart from the SQLSTATE classes for that.
var valueErrors = []uint16{
	protocol.ER_TOO_BIG_ROWSIZE, protocol.WARN_DATA_TRUNCATED, protocol.ER_INVALID_CHARACTER_STRING,
	protocol.ER_CANT_AGGREGATE_2COLLATIONS, protocol.ER_CANT_AGGREGATE_3COLLATIONS, protocol.ER_CANT_AGGREGATE_NCOLLATIONS,
	protocol.ER_WARN_ALLOWED_PACKET_OVERFLOWED, protocol.ER_NO_DEFAULT_FOR_FIELD, protocol.ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
	protocol.ER_WRONG_VALUE_FOR_TYPE, protocol.ER_WRONG_VALUE, protocol.ER_NO_PARTITION_FOR_GIVEN_VALUE,
	1977, 3854, 3988, // cannot convert between character sets
	3643,                         // the SRID is not the column's
	3751, 3903, 3904, 3905, 3906, // the value does not fit a functional or multi-valued index
	3819,       // a CHECK constraint fails
	6136, 6138, // not a vector of the column's size
}

// rejectsValues reports whether err would come again with the same rows.
func rejectsValues(err error) bool {
	if _, warned := errors.AsType[warning](err); warned {
		return true
	}
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return false
	}
	const dataException, integrityViolation = "22", "23"
	class := string(e.SQLState[:2])
	return class == dataException || class == integrityViolation || slices.Contains(valueErrors, e.Number)
}

// deprecations are warnings about a statement's wording, such as the name of a character set.
var deprecations = []uint16{protocol.ER_WARN_DEPRECATED_SYNTAX, protocol.ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT, 3719, 4079}

// errNotASCII is MySQL 5.7's warning of 8-bit bytes in an ascii column, which it stores as they are.
const errNotASCII = protocol.ER_INVALID_CHARACTER_STRING

// checkWarnings fails if the last statement raised more warnings than expected.
func (w *Writer) checkWarnings(ctx context.Context, expected int) error {
	var count int
	if err := w.conn.QueryRowContext(ctx, "SHOW COUNT(*) WARNINGS").Scan(&count); err != nil || count <= expected {
		return err
	}
	rows, err := w.conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	reason := warning{message: "the server does not list it"}
	for rows.Next() {
		var level, message string
		var code uint16
		if err := rows.Scan(&level, &code, &message); err != nil {
			return err
		}
		switch {
		case slices.Contains(deprecations, code),
			code == errNotASCII && w.server.Number < 80000:
			count--
		case code == protocol.WARN_DATA_TRUNCATED && w.namesEnum(message) && expected > 0:
		default:
			reason = warning{code, message}
		}
	}
	if err := rows.Err(); err != nil || count <= expected {
		return err
	}
	return reason
}

func (w *Writer) namesEnum(message string) bool {
	return slices.ContainsFunc(w.fields, func(f field) bool {
		return f.Kind == schema.Enum && strings.Contains(message, "'"+f.Name+"'")
	})
}

func (w *Writer) keyOf(row schema.Row) schema.Key {
	return schema.Key{}.Pick(row.Split(nil), w.def.Key)
}

func (w *Writer) failed(err error) error {
	if _, explained := fault.As(err); explained {
		return err
	}
	return fmt.Errorf("writing to %s: %w", w.name, err)
}

const rejectedRemedy = "change the target table so that it accepts the row and run `binsync resume`, " +
	"or correct the row on the source and run `binsync recopy` for its table"

func (w *Writer) rejected(key schema.Key, err error) error {
	refusedLoads.Delete(w.loadTarget()) // the row is found, and LOAD DATA was not at fault
	return fault.Halt(fmt.Sprintf("%s cannot take the row with %s: %v", w.name, w.def.DescribeKey(key), err), rejectedRemedy)
}

func (w *Writer) tooLarge(row schema.Row, size int) error {
	const unit = 1 << 20
	return fault.Halt(
		fmt.Sprintf("the row of %s with %s needs %d bytes, and the target's max_allowed_packet is %d",
			w.name, w.def.DescribeKey(w.keyOf(row)), size, w.server.MaxPacket),
		fmt.Sprintf("run `SET GLOBAL max_allowed_packet=%d` on the target, then `binsync resume`", (size/unit+1)*unit))
}
