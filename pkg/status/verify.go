package status

import "time"

// Verify is what comparing the source with the targets has shown.
type Verify struct {
	// Passed means that every table has been compared in full, and no row is known to differ.
	Passed bool `json:"passed"`
	// ComparedAt is the oldest of the tables' last full comparisons, once each has had one.
	ComparedAt time.Time `json:"compared_at,omitzero"`
	// Unverified lists the tables that have had none since they were copied or altered.
	Unverified []string `json:"unverified_tables,omitempty"`
	// Differences counts the rows that were found to differ and have not passed since.
	Differences int64       `json:"differences"`
	Differing   []Differing `json:"differing_tables,omitempty"`
	RecheckedAt time.Time   `json:"rechecked_at,omitzero"`
	// ChangedKeys and ChangedRanges await a recheck.
	ChangedKeys   int `json:"changed_keys"`
	ChangedRanges int `json:"changed_ranges"`
	// RowsCompared and RowsRepaired count from the daemon's start.
	RowsCompared int64 `json:"rows_compared"`
	RowsRepaired int64 `json:"rows_repaired"`
	// Running is set while `binsync verify` compares rows.
	Running *VerifyProgress `json:"running,omitempty"`
}

// Differing is a table with rows that differ.
type Differing struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// VerifyProgress is how far a verify has come.
type VerifyProgress struct {
	Rows         int64 `json:"rows"`
	RowsExpected int64 `json:"rows_expected"`
}
