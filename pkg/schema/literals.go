package schema

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// SHOW CREATE TABLE prints "?" for a character of these sets that utf8mb3 lacks.
var widerThanShown = []string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary"}

// restoreLiterals puts back the labels and defaults that the server may have printed inexactly. It reads them from a
// temporary copy of the column, and returns the columns whose labels stay in doubt because that is not allowed.
func (o *outline) restoreLiterals(ctx context.Context, db Querier, table Name) (unread []string, err error) {
	for i := range o.columns {
		clause := &o.columns[i]
		column, err := clause.column()
		if err != nil || !doubtfulLabels(column) && !doubtfulDefault(column) {
			continue
		}
		switch err := clause.restoreLiterals(ctx, db, table, column); {
		case err == nil:
		case mysqlconn.Code(err) != protocol.ER_DBACCESS_DENIED_ERROR:
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		case doubtfulLabels(column):
			unread = append(unread, column.Name)
		}
	}
	return unread, nil
}

func doubtfulLabels(c Column) bool {
	return slices.Contains(widerThanShown, c.Charset) && strings.Contains(c.Type, "?")
}

func doubtfulDefault(c Column) bool {
	if strings.HasPrefix(c.Default, "(") {
		return false
	}
	return slices.Contains(widerThanShown, c.Charset) && strings.Contains(c.Default, "?") && !strings.HasSuffix(c.DataType, "text")
}

func (clause *columnClause) restoreLiterals(ctx context.Context, db Querier, table Name, column Column) error {
	probe, name := Name{DB: table.DB, Table: "_binsync_probe"}.SQL(), Quote(column.Name)
	create := "CREATE TEMPORARY TABLE " + probe + " (_binsync_row INT PRIMARY KEY) SELECT 0 AS _binsync_row, " + name + " FROM " + table.SQL() + " LIMIT 0"
	if _, err := db.ExecContext(ctx, create); err != nil {
		return err
	}
	defer func() { _, _ = db.ExecContext(context.WithoutCancel(ctx), "DROP TEMPORARY TABLE "+probe) }()

	var rows []string
	for i := range column.Labels {
		ordinal := uint64(i + 1)
		if column.Kind == Set {
			ordinal = 1 << i
		}
		rows = append(rows, fmt.Sprintf("(%d, %d)", i, ordinal))
	}
	hasDefault := column.Default != "" && !strings.HasPrefix(column.Default, "(")
	if hasDefault {
		rows = append(rows, fmt.Sprintf("(%d, DEFAULT)", len(rows)))
	}
	if _, err := db.ExecContext(ctx, "INSERT INTO "+probe+" (_binsync_row, "+name+") VALUES "+strings.Join(rows, ",")); err != nil {
		return err
	}
	var literals []string
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		var value string
		err := rows.Scan(&value)
		literals = append(literals, literal(value))
		return err
	}, "SELECT "+exactly(column)+" FROM "+probe+" ORDER BY _binsync_row")
	if err != nil {
		return err
	}
	if count := len(column.Labels); count > 0 {
		clause.typ = column.DataType + "(" + strings.Join(literals[:count], ",") + ")"
	}
	if hasDefault {
		clause.initial = literals[len(literals)-1]
	}
	return nil
}

func exactly(c Column) string {
	if c.Charset == "binary" {
		return Quote(c.Name)
	}
	return "CONVERT(" + Quote(c.Name) + " USING utf8mb4)"
}
