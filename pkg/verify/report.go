package verify

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/fault"
)

const (
	// firstDifferences is how many a report lists itself.
	firstDifferences = 20
	behindRemedy     = "let `binsync run` apply the changes (after `binsync resume`, if the job is paused or halted), then verify again"
)

// Report is the outcome of a verify. Its JSON form is a public interface.
type Report struct {
	Level string `json:"level"`
	// Rows counts those read from the sources.
	Rows int64 `json:"rows"`
	// Differences counts all that were found, the repaired ones included.
	Differences int64 `json:"differences"`
	Repaired    int64 `json:"repaired"`
	// Behind counts the rows that were not judged, as no daemon has applied their changes.
	Behind int64          `json:"behind"`
	Tables []*TableReport `json:"tables"`
	First  []*Difference  `json:"first_differences"`
	// File lists every difference as JSON Lines. There is none if nothing differs.
	File      string    `json:"file,omitempty"`
	StartedAt time.Time `json:"started_at"`
	Resumed   bool      `json:"resumed"`
	// Seconds leaves out the time during which the verify was interrupted.
	Seconds float64 `json:"seconds"`
}

// TableReport is one table's part of a Report.
type TableReport struct {
	Name    string         `json:"name"`
	Rows    int64          `json:"rows"`
	Behind  int64          `json:"behind"`
	Targets []TargetReport `json:"targets"`
}

// TargetReport counts a table's rows and differences on one target.
type TargetReport struct {
	Name       string `json:"name"`
	Rows       int64  `json:"rows"`
	Missing    int64  `json:"missing"`
	Extra      int64  `json:"extra"`
	Different  int64  `json:"different"`
	Duplicated int64  `json:"duplicated"`
	Misplaced  int64  `json:"misplaced"`
	Repaired   int64  `json:"repaired"`
}

func (t *TableReport) on(target string) *TargetReport {
	at := slices.IndexFunc(t.Targets, func(r TargetReport) bool { return r.Name == target })
	if at < 0 {
		at, t.Targets = len(t.Targets), append(t.Targets, TargetReport{Name: target})
	}
	return &t.Targets[at]
}

func (t *TableReport) count(d *Difference) {
	if d.Kind == behind {
		t.Behind++
		return
	}
	r := t.on(d.Target)
	*map[Kind]*int64{Missing: &r.Missing, Extra: &r.Extra, Different: &r.Different, Duplicated: &r.Duplicated, Misplaced: &r.Misplaced}[d.Kind]++
	if d.Repaired {
		r.Repaired++
	}
}

func (r *Report) add(t *TableReport) {
	r.Tables, r.Rows, r.Behind = append(r.Tables, t), r.Rows+t.Rows, r.Behind+t.Behind
	for _, on := range t.Targets {
		r.Differences += on.Missing + on.Extra + on.Different + on.Duplicated + on.Misplaced
		r.Repaired += on.Repaired
	}
}

// Err is nil if every row was judged and none differs any more.
func (r *Report) Err() error {
	switch left := r.Differences - r.Repaired; {
	case left > 0:
		return differs(left)
	case r.Behind > 0:
		return fault.Halt("the source has moved on since the last checkpoint, so "+plural(r.Behind, "row")+" could not be judged; nothing else differs", behindRemedy)
	}
	return nil
}

func differs(n int64) error {
	return fault.Differs("verify found "+plural(n, "difference")+" between the source and the targets",
		"find out what caused them, then run `binsync verify --repair`")
}

func plural(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

// Write renders the report for people.
func (r *Report) Write(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TABLE\tTARGET\tROWS\tMISSING\tEXTRA\tDIFFERENT\tDUPLICATED\tMISPLACED")
	for _, t := range r.Tables {
		for _, on := range t.Targets {
			fmt.Fprintf(table, "%s\t%s", progress.Text(t.Name), on.Name)
			for _, n := range []int64{on.Rows, on.Missing, on.Extra, on.Different, on.Duplicated, on.Misplaced} {
				fmt.Fprintf(table, "\t%s", humanize.Comma(n))
			}
			fmt.Fprintln(table)
		}
	}
	_ = table.Flush() // the caller's writer reports its own failure
	fmt.Fprintln(w)
	for _, d := range r.First {
		fmt.Fprintln(w, progress.Text(d.String()))
	}
	if r.File != "" {
		fmt.Fprintf(w, "Every difference is in %s\n\n", r.File)
	}
	if r.Resumed {
		fmt.Fprintf(w, "This went on with the verify begun at %s; --restart begins anew.\n", r.StartedAt.Format(time.RFC3339))
	}
	fmt.Fprintf(w, "Compared %s of %s in %.1fs (level %s): %s.\n", plural(r.Rows, "row"), plural(int64(len(r.Tables)), "table"), r.Seconds, r.Level, r.outcome())
}

func (r *Report) outcome() string {
	outcome := "no differences"
	if r.Differences > 0 {
		outcome = plural(r.Differences, "difference")
	}
	if r.Repaired > 0 {
		outcome += ", " + humanize.Comma(r.Repaired) + " repaired and compared again"
	}
	if r.Behind > 0 {
		outcome += ", " + plural(r.Behind, "row") + " not judged because the source has moved on"
	}
	return outcome
}
