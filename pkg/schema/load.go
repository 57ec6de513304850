package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Querier is a *sql.DB, *sql.Conn or *sql.Tx with the session settings of mysqlconn.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// exactSession makes a server print binary defaults unconverted, generated keys unhidden and statistics fresh.
const exactSession = "SET character_set_results = NULL /*!80003 , information_schema_stats_expiry = 0 */" +
	" /*!80030 , show_gipk_in_create_table_and_information_schema = ON */"

// List returns the base tables of a database, in order. A missing database has none.
func List(ctx context.Context, db Querier, database string) ([]string, error) {
	var tables []string
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		var table, kind string
		err := rows.Scan(&table, &kind)
		if kind == "BASE TABLE" || kind == "SYSTEM VERSIONED" {
			tables = append(tables, table)
		}
		return err
	}, "SHOW FULL TABLES FROM "+Quote(database))
	if isMissing(err) {
		return nil, nil
	}
	return tables, err
}

// Load reads definitions, in the order of names. It leaves out views and missing tables.
func Load(ctx context.Context, db Querier, names ...Name) (tables []*Table, err error) {
	if pool, ok := db.(*sql.DB); ok {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		defer func() { _ = conn.Close() }()
		db = conn
	}
	if _, err := db.ExecContext(ctx, exactSession); err != nil {
		return nil, err
	}
	defer func() {
		if _, restoreErr := db.ExecContext(context.WithoutCancel(ctx), "SET character_set_results = utf8mb4"); err == nil {
			err = restoreErr
		}
	}()
	defaults, err := LoadCollations(ctx, db)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		table, err := loadOne(ctx, db, name, defaults)
		if isMissing(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the definition of %s: %w", name, err)
		}
		tables = append(tables, table)
	}
	return tables, estimate(ctx, db, tables)
}

func loadOne(ctx context.Context, db Querier, name Name, defaults Collations) (*Table, error) {
	var create string
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		if columns, _ := rows.Columns(); len(columns) != 2 {
			return errView
		}
		return rows.Scan(new(string), &create)
	}, "SHOW CREATE TABLE "+name.SQL())
	if err != nil {
		return nil, err
	}
	o, err := parseOutline(name, create, defaults)
	if err != nil {
		return nil, err
	}
	unread, err := o.restoreLiterals(ctx, db, name)
	if err != nil {
		return nil, err
	}
	return o.table(&Table{Name: name, UnreadLabels: unread})
}

var errView = errors.New("it is a view")

func isMissing(err error) bool {
	code := mysqlconn.Code(err)
	return code == protocol.ER_NO_SUCH_TABLE || code == protocol.ER_BAD_DB_ERROR || errors.Is(err, errView)
}

// estimate fills in the statistics, with one query for each database.
func estimate(ctx context.Context, db Querier, tables []*Table) error {
	byDatabase := map[string]map[string]*Table{}
	for _, t := range tables {
		if byDatabase[t.Name.DB] == nil {
			byDatabase[t.Name.DB] = map[string]*Table{}
		}
		byDatabase[t.Name.DB][t.Name.Table] = t
	}
	for database, byName := range byDatabase {
		var names []string
		for name := range byName {
			names = append(names, literal(name))
		}
		err := eachRow(ctx, db, func(rows *sql.Rows) error {
			var name string
			var count, bytes sql.NullInt64
			err := rows.Scan(&name, &count, &bytes)
			if t := byName[name]; t != nil {
				t.EstimatedRows, t.EstimatedBytes = count.Int64, bytes.Int64
			}
			return err
		}, "SELECT table_name, table_rows, data_length FROM information_schema.tables WHERE table_schema = "+
			literal(database)+" AND table_name IN ("+strings.Join(names, ",")+")")
		if err != nil {
			return fmt.Errorf("reading the table sizes of %s: %w", database, err)
		}
	}
	return nil
}

func eachRow(ctx context.Context, db Querier, scan func(*sql.Rows) error, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
