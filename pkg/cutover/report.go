package cutover

import (
	"fmt"
	"io"
	"strings"

	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/status"
)

// Report is what an operator should know before a cutover.
type Report struct {
	// Problems stand in the way of any cutover, and NoRollback of one that can be rolled back.
	Problems   []status.Problem `json:"problems"`
	NoRollback []status.Problem `json:"no_rollback"`
	// Lacks is what the targets will not have.
	Lacks []preflight.Leftover `json:"lacks"`
	// Crossing is what stays on the sources and reaches a fenced table.
	Crossing []string `json:"crossing"`
	Notes    []string `json:"notes"`
	// Lift lifts the fence by hand. It is empty if the fence is the operator's.
	Lift []Script `json:"lift"`
	// Unverified is set until a full verify has passed.
	Unverified bool `json:"unverified"`
}

// Write prints the report for people. clean makes a name safe for a terminal.
func (r *Report) Write(w io.Writer, clean func(string) string) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "\n%s:\n", title)
		}
		for _, line := range lines {
			for part := range strings.SplitSeq(line, "\n") {
				fmt.Fprintln(w, " ", clean(part))
			}
		}
	}
	var problems, lacks, oneWay, lift []string
	for _, problem := range r.Problems {
		problems = append(problems, describeProblem(problem))
	}
	for _, left := range r.Lacks {
		lacks = append(lacks, left.Kind+": "+strings.Join(left.Names, ", "))
	}
	for _, problem := range r.NoRollback {
		oneWay = append(oneWay, describeProblem(problem))
	}
	for _, script := range r.Lift {
		lift = append(lift, "-- on "+script.Server, script.SQL)
	}
	section("A cutover would be refused until this is mended", problems)
	section("After the cutover, the targets will lack", lacks)
	section("These stay on the source and reach a table that will be fenced", r.Crossing)
	section("A rollback would not be possible", oneWay)
	section("Notes on the cutover", r.Notes)
	section("If binsync is lost before the switch, this lifts the fence", lift)
}

// describeProblem returns a problem with its fix below it.
func describeProblem(problem status.Problem) string {
	if problem.Remedy == "" {
		return problem.Cause
	}
	return problem.Cause + "\n  fix: " + strings.ReplaceAll(problem.Remedy, "\n", "\n       ")
}
