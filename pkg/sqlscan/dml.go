package sqlscan

import (
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

// reference is a table in a FROM clause, and the name by which the statement calls it.
type reference struct {
	table schema.Name
	alias string
}

func (s *scanner) insert() {
	s.skipAny("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO")
	s.subject(DML)
}

func (s *scanner) load() {
	if s.AcceptAny("DATA", "XML") {
		s.SkipTo("TABLE")
		s.Next()
		s.subject(DML)
	}
}

func (s *scanner) update() {
	s.Verb = DML
	s.skipAny("LOW_PRIORITY", "IGNORE")
	references := s.references("SET")
	for s.AcceptAny("SET", ",") {
		qualifier := ""
		for name := s.identifier(); s.Accept("."); name = s.identifier() {
			qualifier = name
		}
		s.writesThrough(references, qualifier)
		s.SkipTo(",", "WHERE", "ORDER")
	}
}

func (s *scanner) delete() {
	s.Verb = DML
	s.skipAny("LOW_PRIORITY", "QUICK", "IGNORE")
	s.Accept("HISTORY", "FROM")
	s.Accept("FROM")
	var targets []schema.Name
	for more := true; more; more = s.Accept(",") {
		target := schema.Name{DB: s.defaultDB, Table: s.identifier()}
		for s.Accept(".") && !s.Accept("*") {
			target = schema.Name{DB: target.Table, Table: s.identifier()}
		}
		targets = append(targets, target)
	}
	if !s.AcceptAny("FROM", "USING") {
		s.Writes = targets
		return
	}
	references := s.references("WHERE")
	for _, target := range targets {
		s.writesThrough(references, target.Table)
	}
}

// writesThrough records the tables that alias can mean: all of them if it is empty or matches none.
func (s *scanner) writesThrough(references []reference, alias string) {
	matched := false
	for _, r := range references {
		if strings.EqualFold(r.alias, alias) {
			matched = true
			s.writes(r.table)
		}
	}
	if !matched {
		for _, r := range references {
			s.writes(r.table)
		}
	}
}

// references takes a list of joined tables up to the given keyword. Subqueries are only read, and are left out.
func (s *scanner) references(end string) []reference {
	var found []reference
	for more := true; more; more = s.AcceptAny(",", "JOIN", "STRAIGHT_JOIN") {
		for !s.atSubquery() && (s.Accept("(") || s.Accept("{", "OJ")) {
			continue
		}
		if s.Peek().IsName() || s.Peek().Is(".") {
			found = append(found, s.reference())
		}
		s.SkipTo(",", "JOIN", "STRAIGHT_JOIN", "FOR", end)
		for s.Accept("FOR") { // an index hint: USE INDEX FOR JOIN (...)
			s.Next()
			s.SkipTo(",", "JOIN", "STRAIGHT_JOIN", "FOR", end)
		}
	}
	return found
}

func (s *scanner) atSubquery() bool {
	ahead := *s.Cursor
	return ahead.Accept("(") && ahead.Peek().Is("SELECT", "WITH", "VALUES", "TABLE")
}

func (s *scanner) reference() reference {
	table := s.name()
	if s.Accept("PARTITION") {
		s.Skip()
	}
	if s.Accept("AS") || s.Peek().IsName() && !s.Peek().Is("SET", "WHERE", "ON", "USING", "JOIN", "STRAIGHT_JOIN",
		"INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "USE", "FORCE", "IGNORE", "FOR") {
		return reference{table: table, alias: s.identifier()}
	}
	return reference{table: table, alias: table.Table}
}
