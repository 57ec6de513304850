package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// source is one server while its tables are read.
type source struct {
	index    int
	db       *sql.DB
	home     string
	foldCase bool
	loaded   map[router.Origin]bool
}

func (s *source) origin(name schema.Name) router.Origin {
	return router.Origin{Source: s.index, Name: name}
}

// named resolves "table" or "db.table".
func (s *source) named(text string) schema.Name {
	if db, table, qualified := strings.Cut(text, "."); qualified {
		return schema.Name{DB: db, Table: table}
	}
	return schema.Name{DB: s.home, Table: text}
}

// list returns the base tables of every database that a pattern could match.
func (s *source) list(ctx context.Context, home string, patterns []router.Pattern) ([]schema.Name, error) {
	server, err := mysqlconn.Inspect(ctx, s.db)
	if err != nil {
		return nil, err
	}
	s.home, s.foldCase, s.loaded = home, server.LowerCaseNames, map[router.Origin]bool{}
	wanted := []string{home}
	for _, pattern := range patterns {
		wanted = append(wanted, s.named(pattern.Text).DB)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	databases, err := s.databases(ctx)
	if err != nil {
		return nil, err
	}
	var names []schema.Name
	for _, db := range databases {
		if !slices.ContainsFunc(wanted, func(pattern string) bool { return router.Glob(pattern, db, s.foldCase) }) {
			continue
		}
		tables, err := schema.List(ctx, s.db, db)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			names = append(names, schema.Name{DB: db, Table: table})
		}
	}
	return names, nil
}

func (s *source) databases(ctx context.Context) ([]string, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT schema_name FROM information_schema.schemata
		WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1`)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var names []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

// load reads the definitions that it has not read before.
func (s *source) load(ctx context.Context, names []schema.Name) ([]*schema.Table, error) {
	names = slices.DeleteFunc(names, func(name schema.Name) bool {
		origin := s.origin(name)
		if s.foldCase {
			origin = origin.Folded()
		}
		seen := s.loaded[origin]
		s.loaded[origin] = true
		return seen
	})
	if len(names) == 0 {
		return nil, nil
	}
	return schema.Load(ctx, s.db, names...)
}
