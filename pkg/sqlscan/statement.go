// Package sqlscan finds what a logged statement does and to which tables. It reads only as much
// grammar as that takes, and relies on the server having accepted the statement.
package sqlscan

import (
	"github.com/pingcap/tidb/pkg/parser/charset"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// Verb is the class of a statement.
type Verb uint8

// The verbs.
const (
	Other Verb = iota // changes no table's rows or definition
	DML               // a write logged as a statement
	CreateTable
	AlterTable // CREATE INDEX and DROP INDEX too
	RenameTable
	Truncate
	DropTable
	DropDatabase
)

// Statement is what Scan found.
type Statement struct {
	Verb     Verb
	Writes   []schema.Name // tables that it changes or may change; the subject of CREATE or ALTER comes first
	Database string        // of DROP DATABASE
	Routine  schema.Name   // a stored function that wrote to tables which the statement does not name

	Renames     []Rename // in the order in which they happen
	Alter       Alter
	IfNotExists bool   // of CREATE TABLE, which is logged even if the table exists
	Spans       []Span // where DDL names the tables of Writes
}

// Span is a range of bytes in a statement.
type Span struct{ Start, Stop int }

// Rename is one table's change of name.
type Rename struct{ From, To schema.Name }

// Alter is what an ALTER TABLE does that the definitions before and after it do not show.
type Alter struct {
	RenamedColumns map[string]string // old name, in lower case, to new name
	DroppedColumns []string
	// EmptiedPartitions lists those that are dropped or truncated.
	EmptiedPartitions []string
	// MovesRows is set if other rows come or go without row events: an exchanged partition,
	// an imported tablespace, ALTER IGNORE.
	MovesRows bool
	// Physical is set if the statement needs files or another table to run.
	Physical bool
}

// Mode holds the session settings that change how a statement is read.
type Mode = sqltoken.Mode

// ModeOf returns the mode of a logged statement. The caller sets MariaDB.
func ModeOf(sqlMode uint64, clientCollation uint16) Mode {
	const ansiQuotes, mssql, noBackslashEscapes = 1 << 2, 1 << 10, 1 << 20
	// MariaDB numbers a NO PAD collation 1024 above its twin. Other unknown collations are Unicode.
	const noPad = 1024
	mode := Mode{ANSIQuotes: sqlMode&ansiQuotes != 0, Brackets: sqlMode&mssql != 0, NoBackslashEscapes: sqlMode&noBackslashEscapes != 0, Charset: "utf8mb4"}
	if collation, err := charset.GetCollationByID(int(clientCollation &^ noPad)); err == nil {
		mode.Charset = collation.CharsetName
	}
	return mode
}
