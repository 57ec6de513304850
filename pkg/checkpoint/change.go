package checkpoint

import (
	"bytes"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Statement is a logged statement that concerns the job, with what is needed to act on it away from the log.
type Statement struct {
	Source int              `json:"source"`
	After  string           `json:"after"` // the position before its transaction
	Logged binlog.Statement `json:"logged"`
	// Ahead lists the tables whose definitions were read later than this statement.
	Ahead []string `json:"ahead,omitempty"`
}

// Is reports whether two records stand for the same statement of the log.
func (s *Statement) Is(o *Statement) bool {
	return s.Source == o.Source && s.After == o.After && bytes.Equal(s.Logged.SQL, o.Logged.SQL)
}

// Migration is what a statement makes of a Progress.
type Migration struct {
	Tables []*Table
	Change *Change
}

// Change is the work on the targets that a schema change still needs. It is saved together with the position after
// the change, and finished before any further row is written.
type Change struct {
	Statement  string       `json:"statement"`
	Placements []*Placement `json:"placements,omitempty"`
	// Handovers lists the tables whose nodes get new names or leave the job.
	Handovers []Handover `json:"handovers,omitempty"`
	// Drop lists the copies of a table that took the place of another on the source.
	Drop []Node `json:"drop,omitempty"`
	// Begun means that an earlier attempt may have done any part of the work.
	Begun bool `json:"begun,omitempty"`
}

// Placement is the change to one placement of a table.
type Placement struct {
	Table string `json:"table"`
	schema.Change
	Truncate bool   `json:"truncate,omitempty"`
	From     []Node `json:"from"`
	To       []Node `json:"to"`
}

// Handover gives the target tables of the table From to the table To, which has Nodes.
type Handover struct {
	From  string `json:"from"`
	To    string `json:"to,omitempty"`
	Nodes []Node `json:"nodes,omitempty"`
}

// Awaited is the tables that a restart found on the sources. They join the job at the statement that made them, or
// else once the stream has reached By.
type Awaited struct {
	Origins []router.Origin   `json:"origins"`
	By      []binlog.Position `json:"by"`
}

// Node is one table on one target.
type Node struct {
	Target      string              `json:"target"`
	Table       string              `json:"table"`
	ForeignKeys []schema.ForeignKey `json:"foreign_keys,omitempty"`
	Suffix      string              `json:"suffix,omitempty"`
}

// Restart has the table's nodes emptied and copied again. Pending matches stay, since they lead to other tables too.
func (t *Table) Restart() {
	t.Provisioned, t.Unindexed, t.Sweep, t.Stale, t.Pending.Keys = false, true, nil, Fresh, nil
	t.StartCopy()
}
