package sqlscan

import (
	"errors"
	"slices"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// ErrUnclear means that a statement changes tables, but which ones could not be told.
var ErrUnclear = errors.New("cannot tell which tables the statement changes")

type scanner struct {
	*sqltoken.Cursor
	Statement
	defaultDB string
	unclear   bool
}

// Scan reads a statement that a server ran with the given default database. Names keep the case they were written in.
func Scan(sql []byte, defaultDB string, mode Mode) (Statement, error) {
	s := scanner{Cursor: sqltoken.NewCursor(string(sql), mode), defaultDB: defaultDB}
	s.statement()
	if s.unclear || s.Verb == DML && len(s.Writes) == 0 && s.Routine == (schema.Name{}) {
		return Statement{}, ErrUnclear
	}
	return s.Statement, nil
}

func (s *scanner) statement() {
	s.skipPrefixes()
	switch verb := s.Next(); {
	case verb.Is("INSERT", "REPLACE"):
		s.insert()
	case verb.Is("UPDATE"):
		s.update()
	case verb.Is("DELETE"):
		s.delete()
	case verb.Is("LOAD"):
		s.load()
	case verb.Is("SELECT", "DO", "CALL"):
		s.Verb, s.Routine = DML, s.name()
	case verb.Is("CREATE"):
		s.create()
	case verb.Is("ALTER"):
		s.alter()
	case verb.Is("DROP"):
		s.drop()
	case verb.Is("RENAME") && s.AcceptAny("TABLE", "TABLES"):
		s.renameTables()
	case verb.Is("TRUNCATE"):
		s.Accept("TABLE")
		s.subject(Truncate)
	}
}

// skipPrefixes steps over what can stand before the verb.
func (s *scanner) skipPrefixes() {
	for s.Accept("SET", "STATEMENT") {
		s.SkipTo("FOR")
		s.Next()
	}
	// MariaDB's ANALYZE runs the statement that follows it.
	if s.Accept("ANALYZE", "FORMAT", "=") {
		s.Next()
	}
	s.Accept("ANALYZE")
	if s.Accept("WITH") {
		s.SkipTo("UPDATE", "DELETE", "SELECT")
	}
}

func (s *scanner) create() {
	replaces := s.Accept("OR", "REPLACE")
	s.skipAny("ONLINE", "OFFLINE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR")
	switch {
	case s.Accept("TABLE"):
		s.IfNotExists = s.Accept("IF", "NOT", "EXISTS")
		s.subject(CreateTable)
	case s.Accept("INDEX"):
		s.indexOn()
	case replaces && s.AcceptAny("DATABASE", "SCHEMA"):
		s.Verb, s.Database = DropDatabase, s.identifier()
	}
}

func (s *scanner) drop() {
	s.skipAny("ONLINE", "OFFLINE")
	switch {
	case s.AcceptAny("TABLE", "TABLES"):
		s.Accept("IF", "EXISTS")
		for more := true; more; more = s.Accept(",") {
			s.subject(DropTable)
		}
	case s.Accept("INDEX"):
		s.indexOn()
	case s.AcceptAny("DATABASE", "SCHEMA"):
		s.Accept("IF", "EXISTS")
		s.Verb, s.Database = DropDatabase, s.identifier()
	}
}

func (s *scanner) indexOn() {
	s.SkipTo("ON")
	s.Next()
	s.subject(AlterTable)
}

func (s *scanner) renameTables() {
	s.Accept("IF", "EXISTS")
	for more := true; more; more = s.Accept(",") {
		from := s.subject(RenameTable)
		s.skipWait()
		s.unclear = s.unclear || !s.Accept("TO")
		s.Renames = append(s.Renames, Rename{From: from, To: s.subject(RenameTable)})
	}
}

// subject takes the name of a table that the statement changes.
func (s *scanner) subject(verb Verb) schema.Name {
	s.Verb = verb
	start := s.Peek().Start
	name := s.name()
	s.writes(name)
	s.Spans = append(s.Spans, Span{start, s.Offset()})
	return name
}

func (s *scanner) writes(name schema.Name) {
	if !slices.Contains(s.Writes, name) {
		s.Writes = append(s.Writes, name)
	}
}

func (s *scanner) name() schema.Name {
	s.Accept(".") // 5.7 reads ".t" as "t"
	first := s.identifier()
	if s.Accept(".") {
		return schema.Name{DB: first, Table: s.identifier()}
	}
	return schema.Name{DB: s.defaultDB, Table: first}
}

func (s *scanner) identifier() string {
	isName := s.Peek().IsName()
	name := s.Name()
	s.unclear = s.unclear || !isName || name == ""
	return name
}

func (s *scanner) skipAny(words ...string) {
	for s.Peek().Is(words...) {
		s.Next()
	}
}

func (s *scanner) skipWait() {
	if s.Accept("WAIT") {
		s.Next()
	}
	s.Accept("NOWAIT")
}
