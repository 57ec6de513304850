package mysqlconn

import (
	"context"
	"database/sql"
)

// Querier is a pool or one connection.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Strings runs a query with a small result and returns its rows as text, NULL as "".
func Strings(ctx context.Context, db Querier, query string, args ...any) ([][]string, error) {
	_, table, err := queryText(ctx, db, query, args)
	return table, err
}

// Show is Strings for a statement whose columns differ between versions: it keys values by column name.
func Show(ctx context.Context, db Querier, statement string) ([]map[string]string, error) {
	columns, table, err := queryText(ctx, db, statement, nil)
	named := make([]map[string]string, len(table))
	for i, row := range table {
		named[i] = make(map[string]string, len(columns))
		for at, column := range columns {
			named[i][column] = row[at]
		}
	}
	return named, err
}

func queryText(ctx context.Context, db Querier, query string, args []any) (columns []string, table [][]string, err error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = rows.Close() }()
	if columns, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	values, pointers := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return nil, nil, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = value.String
		}
		table = append(table, row)
	}
	return columns, table, rows.Err()
}
