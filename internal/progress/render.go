package progress

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/binsync/binsync/pkg/status"
)

// Write renders a report with at most limit tables and limit targets. Rates appear once the meter has seen two reports.
func (m *Meter) Write(w io.Writer, r *status.Report, limit int) {
	fmt.Fprintf(w, "%s: %s\n", r.Job, m.headline(r))
	writeNotices(w, r)
	writeRows(w, "TABLE\tSTATE\tCOPY\tROWS\tRATE\tETA\tCHANGES", m.tableRows(r), limit)
	writeRows(w, "TARGET\tLAG\tWRITTEN\tDELETED\tCOMMITS", targetRows(r), limit)
	writeRows(w, "SOURCE\tLINK\tLAG\tPOSITION", sourceRows(r), limit)
}

// Frame renders a report so that it fits the screen.
func (m *Meter) Frame(r *status.Report, screen *Screen) string {
	const fixedLines = 14
	_, height, _ := screen.Size()
	room := max(height-fixedLines, 2)
	var frame strings.Builder
	m.Write(&frame, r, max(room/2, room-len(r.Targets)-len(r.Sources)))
	return frame.String()
}

// Log writes the periodic progress line.
func (m *Meter) Log(log *slog.Logger, r *status.Report) {
	total, now := r.Totals(), m.latest()
	attrs := []any{"phase", r.Phase, "lag", Lag(r.Lag()), "changes", total.Changes}
	if r.Phase == status.PhaseCopying {
		attrs = append(attrs, "rows_copied", total.RowsCopied, "rows_expected", total.RowsExpected,
			"rate", Rate(now.CopiedPerSecond), "eta", ETA(total.RowsExpected-total.RowsCopied, now.CopiedPerSecond))
	}
	if r.WaitingFor != "" {
		attrs = append(attrs, "waiting_for", r.WaitingFor)
	}
	log.Info("progress", attrs...)
}

func (m *Meter) headline(r *status.Report) string {
	parts := []string{r.Phase, "mode " + r.Mode}
	if r.Paused {
		parts = append(parts, "paused")
	}
	if !r.Running {
		parts = append(parts, "daemon not running")
	}
	total, now := r.Totals(), m.latest()
	if r.Phase == status.PhaseCopying {
		parts = append(parts, fmt.Sprintf("%d of %d tables copied", total.TablesCopied, len(r.Tables)))
		if now.CopiedPerSecond >= 1 {
			parts = append(parts, "rows "+Rate(now.CopiedPerSecond), "ETA "+ETA(total.RowsExpected-total.RowsCopied, now.CopiedPerSecond))
		}
	}
	if now.ChangesPerSecond >= 1 {
		parts = append(parts, "changes "+Rate(now.ChangesPerSecond))
	}
	return strings.Join(parts, ", ")
}

func writeNotices(w io.Writer, r *status.Report) {
	notice := func(label, text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintf(w, "%s: %s\n", label, Text(strings.TrimSuffix(line, "\n")))
		}
	}
	if r.Halt != nil {
		notice("halted", r.Halt.Cause)
		notice("fix", r.Halt.Remedy)
	}
	notice("retrying after", r.LastError)
	notice("waiting for", r.WaitingFor)
	for _, warning := range r.Warnings {
		notice("warning", warning)
	}
	for _, t := range r.Verify.Differing {
		notice("rows that differ", humanize.Comma(t.Rows)+" in "+t.Table+"; see `binsync verify`")
	}
	if r.Verify.Passed {
		notice("verified", r.Verify.ComparedAt.Format(time.RFC3339))
	}
	if r.PendingRefreshes > 0 {
		notice("rows to read again", humanize.Comma(int64(r.PendingRefreshes)))
	}
	if !r.Running && !r.CheckpointAt.IsZero() {
		notice("last checkpoint", r.CheckpointAt.Format(time.RFC3339))
	}
}

// tableRows puts the tables being copied first, so that a limit hides the idle ones.
func (m *Meter) tableRows(r *status.Report) []string {
	order := []string{status.TableWaiting, status.PhaseIndexing, status.PhaseCopying}
	tables := slices.Clone(r.Tables)
	slices.SortStableFunc(tables, func(a, b status.Table) int {
		return slices.Index(order, b.State) - slices.Index(order, a.State)
	})
	rows := make([]string, len(tables))
	for i, t := range tables {
		rate, eta := "-", "-"
		if perSecond := m.copyRate(t.Name); perSecond >= 1 && !t.Copied() {
			rate, eta = Rate(perSecond), ETA(t.RowsExpected()-t.RowsCopied, perSecond)
		}
		changes := humanize.Comma(t.Changes)
		if t.Orphans > 0 {
			changes += fmt.Sprintf(" (%s without a parent)", humanize.Comma(t.Orphans))
		}
		rows[i] = cells(Text(t.Name), t.State, Bar(t.Fraction()), humanize.Comma(t.RowsCopied), rate, eta, changes)
	}
	return rows
}

// targetRows shows the stream's lag on every target: a window is applied to all before the next begins.
func targetRows(r *status.Report) []string {
	rows := make([]string, len(r.Targets))
	for i, t := range r.Targets {
		rows[i] = cells(t.Name, Lag(r.Lag()), humanize.Comma(t.RowsWritten), humanize.Comma(t.RowsDeleted), humanize.Comma(t.Commits))
	}
	return rows
}

func sourceRows(r *status.Report) []string {
	rows := make([]string, len(r.Sources))
	for i, s := range r.Sources {
		link := "down"
		if s.Connected {
			link = "up"
		}
		rows[i] = cells(s.Name, link, Lag(s.LagSeconds), Text(s.Position))
	}
	return rows
}

func cells(values ...string) string { return strings.Join(values, "\t") }

func writeRows(w io.Writer, header string, rows []string, limit int) {
	if len(rows) == 0 {
		return
	}
	shown := rows[:min(len(rows), limit)]
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n%s\n", header, strings.Join(shown, "\n"))
	_ = table.Flush() // the caller's writer reports its own failure
	if len(shown) < len(rows) {
		fmt.Fprintf(w, "and %d more\n", len(rows)-len(shown))
	}
}
