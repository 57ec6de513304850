// Package status describes a job at one moment. The same report feeds the
// status command, /v1/status, the metrics and the status page.
package status

import (
	"time"

	"github.com/binsync/binsync/pkg/fault"
)

// Phases of a job.
const (
	PhaseNew       = "new"
	PhaseCopying   = "copying"
	PhaseIndexing  = "indexing"
	PhaseStreaming = "streaming"

	PhaseFencing    = "fencing"
	PhaseAnnouncing = "announcing"
	PhaseSwitched   = "switched"

	PhaseFencingTargets = "fencing-targets"
	PhaseReturning      = "returning"
	PhaseReturned       = "returned"

	PhaseFinishing = "finishing"
	PhaseFinished  = "finished"
)

// Modes tell the application which side to use.
const (
	ModeOld       = "old"
	ModeReadOld   = "dual-write-read-old"
	ModeSwitching = "switching"
	ModeReadNew   = "dual-write-read-new"
	ModeNew       = "new"
)

// TableWaiting is the state of a table whose copy has not begun. Its later
// states are named after the phases.
const TableWaiting = "waiting"

// Report is the state of a job. Its JSON form is a public interface.
type Report struct {
	Job     string `json:"job"`
	Running bool   `json:"running"`
	Phase   string `json:"phase"`
	Mode    string `json:"mode"`
	Paused  bool   `json:"paused"`
	// Halt is set while the job needs a person.
	Halt *Problem `json:"halt,omitempty"`
	// LastError is a transient failure that is being retried.
	LastError        string    `json:"last_error,omitempty"`
	WaitingFor       string    `json:"waiting_for,omitempty"`
	Throttled        bool      `json:"throttled"`
	Warnings         []string  `json:"warnings,omitempty"`
	Retries          int64     `json:"retries"`
	Sources          []Source  `json:"sources"`
	Targets          []Target  `json:"targets"`
	Tables           []Table   `json:"tables"`
	PendingRefreshes int       `json:"pending_refreshes"`
	CheckpointAt     time.Time `json:"checkpoint_at,omitzero"`
	Verify           Verify    `json:"verify"`
}

// Problem is a failure with what to do about it.
type Problem struct {
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}

// ProblemOf splits an error into cause and remedy.
func ProblemOf(err error) Problem {
	if f, ok := fault.As(err); ok {
		return Problem{Cause: f.Cause, Remedy: f.Remedy}
	}
	return Problem{Cause: err.Error()}
}

// ProblemsOf lists each of the errors that err joins.
func ProblemsOf(err error) []Problem {
	problems := []Problem{}
	for _, one := range fault.List(err) {
		problems = append(problems, ProblemOf(one))
	}
	return problems
}

// Source is the stream from one source server.
type Source struct {
	Name     string `json:"name"`
	Position string `json:"position"`
	// LagSeconds is nil when unknown, so that a dead link never reads as zero.
	LagSeconds *float64 `json:"lag_seconds"`
	Connected  bool     `json:"connected"`
	// AppliedThrough is the last moment at which the targets are known to have held all of the source.
	AppliedThrough time.Time `json:"applied_through,omitzero"`
	// Retention is nil if the source keeps its binlog for good, or if that is unknown.
	Retention *Retention `json:"binlog_retention,omitempty"`
}

// Retention is how long a source keeps its binlog.
type Retention struct {
	Seconds float64 `json:"seconds"`
	// SecondsLeft is the time until it may purge binlog that the job still needs.
	SecondsLeft float64 `json:"seconds_left"`
}

// Target counts what was written to one target database.
type Target struct {
	Name        string `json:"name"`
	RowsWritten int64  `json:"rows_written"`
	RowsDeleted int64  `json:"rows_deleted"`
	Commits     int64  `json:"commits"`
}

// Table is the progress of one synced table.
type Table struct {
	Name          string `json:"name"`
	State         string `json:"state"`
	RowsCopied    int64  `json:"rows_copied"`
	RowsEstimated int64  `json:"rows_estimated"`
	Changes       int64  `json:"changes"`
	Orphans       int64  `json:"orphans"`
}
