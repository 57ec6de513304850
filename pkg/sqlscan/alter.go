package sqlscan

import "strings"

func (s *scanner) alter() {
	s.Accept("ONLINE")
	ignores := s.Accept("IGNORE")
	s.Accept("ONLINE")
	if !s.Accept("TABLE") {
		return
	}
	s.Alter.MovesRows = ignores
	s.Accept("IF", "EXISTS")
	s.subject(AlterTable)
	s.skipWait()
	for !s.Done() {
		s.alterClause()
		s.SkipTo(",")
		s.Next()
	}
}

func (s *scanner) alterClause() {
	switch {
	case s.Accept("CHANGE"):
		s.Accept("COLUMN")
		s.renameColumn()
	case s.Accept("RENAME", "COLUMN"):
		s.renameColumn()
	case s.Accept("RENAME", "INDEX"), s.Accept("RENAME", "KEY"):
	case s.Accept("RENAME"):
		s.AcceptAny("TO", "AS", "=")
		s.Renames = []Rename{{From: s.Writes[0], To: s.subject(AlterTable)}}
	case s.Accept("DROP", "PARTITION"), s.Accept("TRUNCATE", "PARTITION"):
		s.emptiedPartitions()
	case s.Accept("DROP"):
		s.dropColumn()
	case s.Accept("EXCHANGE", "PARTITION"), s.Accept("CONVERT", "PARTITION"), s.Peek().Is("CONVERT") && s.convertsTable():
		s.otherTable()
	case s.AcceptAny("IMPORT", "DISCARD"):
		s.Alter.MovesRows, s.Alter.Physical = true, true
		s.SkipTo()
	}
}

func (s *scanner) emptiedPartitions() {
	if s.Accept("ALL") {
		s.Alter.MovesRows = true
		return
	}
	s.Accept("IF", "EXISTS")
	for more := true; more; more = s.Accept(",") {
		s.Alter.EmptiedPartitions = append(s.Alter.EmptiedPartitions, s.identifier())
	}
}

func (s *scanner) convertsTable() bool {
	s.Next()
	return s.Peek().Is("TABLE")
}

// otherTable takes the table with which a partition trades rows.
func (s *scanner) otherTable() {
	s.Alter.MovesRows, s.Alter.Physical = true, true
	s.SkipTo("TABLE")
	s.Next()
	s.subject(AlterTable)
}

func (s *scanner) renameColumn() {
	s.Accept("IF", "EXISTS")
	from := s.column()
	s.Accept("TO")
	if s.Alter.RenamedColumns == nil {
		s.Alter.RenamedColumns = map[string]string{}
	}
	s.Alter.RenamedColumns[strings.ToLower(from)] = s.column()
}

func (s *scanner) dropColumn() {
	if s.Peek().Is("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT") || s.Accept("SYSTEM", "VERSIONING") || s.Accept("PERIOD", "FOR") {
		return
	}
	s.Accept("COLUMN")
	s.Accept("IF", "EXISTS")
	s.Alter.DroppedColumns = append(s.Alter.DroppedColumns, s.column())
}

// column takes a column's name, which older servers let a table qualify.
func (s *scanner) column() string {
	s.Accept(".")
	name := s.identifier()
	for s.Accept(".") {
		name = s.identifier()
	}
	return name
}
