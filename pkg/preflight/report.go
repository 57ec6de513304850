package preflight

import (
	"errors"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/sample"
)

// Report is what preflight found. Plan is nil if a problem kept it from being made.
type Report struct {
	Problems []error  `json:"-"`
	Warnings []string `json:"warnings"`
	// Hints are ways to run faster or more gently.
	Hints      []string    `json:"hints"`
	LeftBehind []Leftover  `json:"left_behind"`
	Tables     []TablePlan `json:"tables"`
	Shards     []ShardPlan `json:"shards"`
	// Sample is set only under Options.Sample.
	Sample *sample.Report `json:"sample,omitempty"`

	Inputs []router.Input `json:"-"`
	Plan   *router.Plan   `json:"-"`
	// Sources and Targets are in the config's order.
	Sources []mysqlconn.Server `json:"-"`
	Targets []mysqlconn.Server `json:"-"`
}

// Leftover lists things of one kind that the targets will lack.
type Leftover struct {
	Kind  string   `json:"kind"`
	Names []string `json:"names"`
}

// TablePlan is one placement of a table. Its sizes are the source's estimates.
type TablePlan struct {
	Name    string   `json:"name"`
	Rule    string   `json:"rule"`
	Targets []string `json:"targets"`
	Rows    int64    `json:"rows"`
	Bytes   int64    `json:"bytes"`
}

// ShardPlan is what one target will hold if keys spread evenly.
type ShardPlan struct {
	Target string `json:"target"`
	Tables int    `json:"tables"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
}

// Err joins the problems; nil means that the job can run.
func (r *Report) Err() error { return errors.Join(r.Problems...) }

// findings is what one part of the check has to say. Parts run side by side, each with its own.
type findings struct {
	problems        []error
	warnings, hints []string
}

// refuse records problems; a nil one counts for nothing.
func (f *findings) refuse(problems ...error) { f.problems = append(f.problems, problems...) }

func (f *findings) warn(warning string) { f.warnings = append(f.warnings, warning) }
func (f *findings) hint(hint string)    { f.hints = append(f.hints, hint) }
