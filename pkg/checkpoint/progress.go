package checkpoint

import (
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Progress is what every target has committed. Replaying from it is always safe.
type Progress struct {
	Sources []Source `json:"sources"`
	Tables  []*Table `json:"tables"`
	Ledger  Ledger   `json:"ledger"`
	// Streaming is set once the first copy has finished.
	Streaming bool      `json:"streaming,omitempty"`
	SavedAt   time.Time `json:"saved_at"`

	// Change is a schema change that the positions have passed and the targets may still lack.
	Change *Change `json:"change,omitempty"`
	// Halted is the last statement that halted the job, and Skipped those that the operator let pass.
	Halted  *Statement   `json:"halted,omitempty"`
	Skipped []*Statement `json:"skipped,omitempty"`
	// Patterns is a digest of the config's tables when tables were last added by it.
	Patterns string   `json:"patterns,omitempty"`
	Awaited  *Awaited `json:"awaited,omitempty"`
}

// Inputs returns the tables as they are defined at the saved positions.
func (p *Progress) Inputs() []router.Input {
	inputs := make([]router.Input, len(p.Tables))
	for i, t := range p.Tables {
		inputs[i] = t.Input
	}
	return inputs
}

// Source is how far one source's log is applied.
type Source struct {
	Name     string          `json:"name"`
	Database string          `json:"database"`
	Position binlog.Position `json:"position"`
	// AppliedThrough is the last moment at which Position is known to have covered the whole log.
	AppliedThrough time.Time `json:"applied_through,omitzero"`
}

// Ledger mirrors the job's rows in each target's ledger table.
type Ledger struct {
	// JobID tells this job from another of the same name.
	JobID string `json:"job_id"`
	Epoch uint64 `json:"epoch"`
	// Commits counts transactions by target name and lane.
	Commits map[string][]uint64 `json:"commits,omitempty"`
	// Reclaim accepts whatever the ledger tables say, because every table is being copied again.
	Reclaim bool `json:"reclaim,omitempty"`
}

// Table is one synced or watched table.
type Table struct {
	ID string `json:"id"`
	// Input is stored apart from the rest, and only when its Def is replaced.
	Input router.Input `json:"-"`
	// Rule is the fingerprint of the rule that placed the rows; empty if the table is only watched.
	Rule string `json:"rule,omitempty"`
	// Since holds, by source, the position at which a table joined a running job. Its earlier
	// events are skipped.
	Since []binlog.Position `json:"since,omitempty"`
	// Provisioned means that the target tables were created or emptied for this copy.
	Provisioned bool `json:"provisioned,omitempty"`
	// Copies holds the unfinished passes over the table's origins.
	Copies []*Cursor `json:"copies,omitempty"`
	// Sweep is an unfinished pass over the target tables that refreshes each row found there.
	Sweep *Sweep `json:"sweep,omitempty"`
	// Stale asks for a new pass once the stream has caught up.
	Stale Staleness `json:"stale,omitempty"`
	// Unindexed means that the target tables may lack secondary indexes.
	Unindexed  bool    `json:"unindexed,omitempty"`
	Pending    Pending `json:"pending,omitzero"`
	RowsCopied int64   `json:"rows_copied,omitempty"`
}

// NewTable returns a table with all of its work ahead. since is nil at the start of a job.
func NewTable(t *router.Table, since []binlog.Position) *Table {
	saved := &Table{ID: t.ID, Input: t.Input, Since: since}
	if len(t.Placements) > 0 {
		saved.Rule, saved.Unindexed = t.Rule, true
		saved.StartCopy()
	}
	return saved
}

// StartCopy schedules a pass over every origin, from the first key.
func (t *Table) StartCopy() {
	t.Copies, t.RowsCopied = nil, 0
	for origin := range t.Input.Origins {
		t.Copies = append(t.Copies, &Cursor{Origin: origin})
	}
}

// Cursor is the copy of one origin. Keys above After and up to Bound are still to do.
type Cursor struct {
	Origin int        `json:"origin"`
	Bound  schema.Key `json:"bound,omitempty"` // nil until it is read
	After  schema.Key `json:"after,omitempty"`
}

// Sweep is the place that a pass over a table's nodes has reached.
type Sweep struct {
	Node  int        `json:"node"` // counted through all placements
	After schema.Key `json:"after,omitempty"`
}

// Staleness says how far the targets may have drifted from a table without a logged change.
type Staleness int

// The degrees of staleness. Each includes the one before.
const (
	Fresh        Staleness = iota
	RowsOutdated           // rows may be extra, misplaced or different: sweep
	RowsMissing            // rows may be absent too: copy over, then sweep
)

// Pending is what must still be read again from the source.
type Pending struct {
	Keys    []schema.Key `json:"keys,omitempty"`
	Matches []Match      `json:"matches,omitempty"`
}

// Match stands for the source rows whose Columns equal one of Values. Without Columns it stands for any row.
type Match struct {
	Columns []string     `json:"columns"`
	Values  []schema.Key `json:"values"`
}
