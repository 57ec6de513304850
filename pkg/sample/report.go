package sample

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
)

const (
	// A node is skewed if it gets skewFactor times the even share, in a sample with at least
	// leastRowsPerNode for each node: in a smaller one that happens by chance.
	skewFactor       = 1.5
	leastRowsPerNode = 50
	barWidth         = 30
)

// Report is what the sample leads one to expect.
type Report struct {
	Targets []Share `json:"targets"`
	Tables  []Table `json:"tables"`

	Warnings []string `json:"-"`
	// Problems has one entry for each table with a row that the job would halt on.
	Problems []error `json:"-"`
}

// Share is the rows expected on one target.
type Share struct {
	Target string `json:"target"`
	Rows   int64  `json:"rows"`
}

// Table is the sample of one table.
type Table struct {
	Name    string  `json:"name"`
	Sampled int     `json:"sampled"`
	Whole   bool    `json:"whole"`
	Targets []Share `json:"targets"`
	Orphans int     `json:"orphans"`
	// Uncovered names some of the keys that the rule gives no place.
	Uncovered []string `json:"uncovered,omitempty"`
}

func newReport(cfg *config.Config, spreads []spread) *Report {
	r := &Report{}
	totals := make([]float64, len(cfg.Targets))
	for _, s := range spreads {
		rows := make([]float64, len(cfg.Targets))
		for n, expected := range s.expected {
			rows[n.Target] += expected
			totals[n.Target] += expected
		}
		if s.rows > 0 {
			r.Tables = append(r.Tables, Table{s.table.ID, s.rows, s.whole, shares(cfg, rows), s.orphans, s.uncovered})
		}
		r.judge(cfg, s)
	}
	r.Targets = shares(cfg, totals)
	return r
}

func shares(cfg *config.Config, rows []float64) []Share {
	all := make([]Share, len(rows))
	for i, target := range cfg.Targets {
		all[i] = Share{target.Name, int64(math.Round(rows[i]))}
	}
	return all
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Report) judge(cfg *config.Config, s spread) {
	if s.changed {
		r.warn("table %s was not sampled, since its definition has changed", s.table.ID)
		return
	}
	if f, ok := fault.As(s.halt); ok {
		cause := fmt.Sprintf("%s. The job would halt on %d of %d sampled rows", f.Cause, s.refused, s.rows)
		if len(s.uncovered) > 0 {
			cause += ", with keys such as " + strings.Join(s.uncovered, ", ")
		}
		r.Problems = append(r.Problems, fault.Halt(cause, "make the rule or the expression cover them (a rule's default takes every other key), or correct the rows"))
	}
	if s.orphans > 0 {
		r.warn("table %s: %d of %d sampled rows have no parent or lookup entry, and stay on the first target until it appears", s.table.ID, s.orphans, s.rows)
	}
	for _, p := range s.table.Placements {
		if n, share := s.fullest(p); share*float64(len(p.Nodes)) >= skewFactor && s.rows >= leastRowsPerNode*len(p.Nodes) {
			r.warn("table %s is skewed: %s on %s would get %.0f%% of its rows, where an even share is %.0f%%",
				s.table.ID, n.Name.Table, cfg.Targets[n.Target].Name, 100*share, 100/float64(len(p.Nodes)))
		}
	}
}

// fullest returns the node with the most rows, and its share of them.
func (s spread) fullest(p *router.Placement) (*router.Node, float64) {
	most, total := p.Nodes[0], 0.0
	for _, n := range p.Nodes {
		total += s.expected[n]
		if s.expected[n] > s.expected[most] {
			most = n
		}
	}
	return most, s.expected[most] / max(total, 1)
}

// Write draws the expected rows of each target as bars.
func (r *Report) Write(w io.Writer) {
	most, total, nameWidth := int64(1), int64(0), 0
	for _, share := range r.Targets {
		most, total, nameWidth = max(most, share.Rows), total+share.Rows, max(nameWidth, len(share.Target))
	}
	fmt.Fprintln(w, "\nExpected rows per target, from a sample:")
	for _, share := range r.Targets {
		bar := strings.Repeat("█", int((share.Rows*barWidth+most-1)/most))
		fmt.Fprintf(w, "  %-*s  %-*s  %*s  %3.0f%%\n", nameWidth, share.Target, barWidth, bar,
			len(humanize.Comma(most)), humanize.Comma(share.Rows), 100*float64(share.Rows)/float64(max(total, 1)))
	}
}
