// Package binlog presents a source's binary log as whole committed transactions with positions.
//
// A Source answers questions about the log. A Stream follows it: one goroutine reads ahead and
// groups raw events into transactions, and the caller's goroutine decodes them in Next.
package binlog

import (
	"log/slog"
	"time"

	"github.com/binsync/binsync/pkg/schema"
)

// Handler receives the contents of committed transactions, in log order.
type Handler interface {
	// Table returns the definition in force, or nil to skip the table's rows undecoded. It is asked
	// again in each transaction and after each Statement.
	Table(schema.Name) *schema.Table
	// Change receives one row. The Change and its rows are valid during the call.
	Change(*Change) error
	// Statement receives every query that is not transaction control, statement-format writes and
	// LOAD DATA included. The Statement is valid during the call.
	Statement(*Statement) error
}

// Change is one inserted, updated or deleted row.
type Change struct {
	Table *schema.Table // as Handler.Table gave it
	Name  schema.Name
	// Before is nil for an insert and After is nil for a delete.
	Before, After      schema.Row
	NoForeignKeyChecks bool
}

// Statement is a logged query with the session settings that decide its meaning.
type Statement struct {
	SQL      []byte
	Database string // the session's default
	SQLMode  uint64
	// The collations are the server's ids, or 0 where the log has none.
	ClientCollation, ConnectionCollation, ServerCollation uint16
	UTF8MB4Collation                                      uint16 // default_collation_for_utf8mb4
	// TimeZone is set only if the statement used it.
	TimeZone string
	// Time is what NOW() returned in the statement.
	Time               time.Time
	NoForeignKeyChecks bool
	// ErrorCode is not 0 for a statement that failed on the source after changing something.
	ErrorCode uint16
}

// Options say where and how to follow the log.
type Options struct {
	From Position
	// Wants is called on the reading goroutine. The rows of other tables are dropped there.
	Wants func(schema.Name) bool
	// SpoolDir holds large and prepared transactions, in a subdirectory for each source.
	SpoolDir string
	// Memory bounds the bytes read ahead. A transaction beyond an eighth of it goes to a spool file.
	Memory int
	// Wake gets a non-blocking send when Next has a transaction or an error.
	Wake chan<- struct{}
	// ServerID is the replica id to register with; 0 picks one.
	ServerID uint32
	Logger   *slog.Logger
}
