// Package schema holds table definitions and the one value representation that copy, stream,
// router and verify share.
package schema

import (
	"slices"
	"strings"
)

// Name is a table in a database.
type Name struct {
	DB    string `json:"db"`
	Table string `json:"table"`
}

func (n Name) String() string { return n.DB + "." + n.Table }

// SQL returns the name quoted for a statement.
func (n Name) SQL() string { return Quote(n.DB) + "." + Quote(n.Table) }

// Quote makes an identifier safe for a statement.
func Quote(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}

// Kind groups the column types that share a representation. Value describes each.
type Kind string

// The kinds of column.
const (
	Int       Kind = "int"
	Decimal   Kind = "decimal"
	Float     Kind = "float" // FLOAT and DOUBLE
	Bit       Kind = "bit"
	Enum      Kind = "enum"
	Set       Kind = "set"
	Year      Kind = "year"
	Date      Kind = "date"
	Time      Kind = "time"
	DateTime  Kind = "datetime"
	Timestamp Kind = "timestamp"
	Text      Kind = "text"   // CHAR, VARCHAR, the TEXTs and MariaDB's JSON
	Binary    Kind = "binary" // BINARY, VARBINARY, the BLOBs, geometry, VECTOR and MariaDB's UUID, INET4 and INET6
	JSON      Kind = "json"   // MySQL's JSON
)

// Column is one column, visible or not.
type Column struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"kind"`
	DataType string `json:"data_type"` // "varchar"
	Type     string `json:"type"`      // "varchar(20)"
	// Length counts characters for Text, bytes for Binary, bits for Bit and digits for Decimal.
	Length int64 `json:"length,omitempty"`
	// Scale counts the fraction digits of a Decimal, Time, DateTime or Timestamp.
	Scale     int    `json:"scale,omitempty"`
	Unsigned  bool   `json:"unsigned,omitempty"`
	ZeroFill  bool   `json:"zero_fill,omitempty"`
	Nullable  bool   `json:"nullable,omitempty"`
	Charset   string `json:"charset,omitempty"`
	Collation string `json:"collation,omitempty"`
	// StoredCharset is set where the table keeps the text in another character set than Charset,
	// which values are always in. Reads and writes then convert.
	StoredCharset string `json:"stored_charset,omitempty"`
	// StoredScale is set where the table keeps more fraction digits than Scale. Reads drop the zeros.
	StoredScale   int      `json:"stored_scale,omitempty"`
	Labels        []string `json:"labels,omitempty"` // of an Enum or Set
	AutoIncrement bool     `json:"auto_increment,omitempty"`
	Generated     bool     `json:"generated,omitempty"` // computed by the server, never written
	Virtual       bool     `json:"virtual,omitempty"`   // generated and not stored
	Default       string   `json:"default,omitempty"`   // as SQL; empty if there is none or it is NULL
}

// Index is a key of a table. The primary key is named PRIMARY.
type Index struct {
	Name   string      `json:"name"`
	Unique bool        `json:"unique,omitempty"`
	Type   string      `json:"type"` // BTREE, HASH, FULLTEXT or SPATIAL
	Parts  []IndexPart `json:"parts"`
}

// IndexPart is one column of an index.
type IndexPart struct {
	Column     int  `json:"column"`           // -1 for an expression
	Prefix     int  `json:"prefix,omitempty"` // 0 for the whole value
	Descending bool `json:"descending,omitempty"`
}

// Action is what a foreign key does to child rows when their parent is deleted or changes its key.
type Action string

// The actions that change child rows. Any other is empty.
const (
	Cascade Action = "CASCADE"
	SetNull Action = "SET NULL"
)

// ForeignKey is a constraint of the child table.
type ForeignKey struct {
	Name          string   `json:"name"`
	Columns       []string `json:"columns"`
	Parent        Name     `json:"parent"`
	ParentColumns []string `json:"parent_columns"`
	OnDelete      Action   `json:"on_delete,omitempty"`
	OnUpdate      Action   `json:"on_update,omitempty"`
}

// Cascades reports whether the key can change child rows.
func (k ForeignKey) Cascades() bool { return k.OnDelete != "" || k.OnUpdate != "" }

// Table is a table's definition at one moment. It is stored in the checkpoint and never modified.
type Table struct {
	Name    Name     `json:"name"`
	Engine  string   `json:"engine"`
	Columns []Column `json:"columns"` // in the order of a binlog row image
	// Key lists the columns that identify a row: those of the primary key, else of a non-null
	// unique key. It is empty if the table has neither.
	Key         []int        `json:"key"`
	KeyIndex    string       `json:"key_index"`
	Indexes     []Index      `json:"indexes"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Create      string       `json:"create"` // SHOW CREATE TABLE in a portable form, from which the fields above derive
	// UnreadLabels names the ENUM and SET columns whose labels the server would not show exactly.
	UnreadLabels []string `json:"unread_labels,omitempty"`
	// EstimatedRows and EstimatedBytes come from the server's statistics.
	EstimatedRows  int64 `json:"estimated_rows"`
	EstimatedBytes int64 `json:"estimated_bytes"`
}

// ColumnIndex finds a column as the server does, ignoring case. It returns -1 if there is none.
func (t *Table) ColumnIndex(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Join is one step from a row to the row that decides where it lives.
type Join struct {
	Table Name
	Def   *Table
	// From is the table that holds FromColumn: 0 for the table being read, n for the nth Join.
	From       int
	FromColumn int
	// Column is the unique column of Table that equals FromColumn.
	Column int
	// Select lists the columns of Table that are read along with the row.
	Select []int
}
