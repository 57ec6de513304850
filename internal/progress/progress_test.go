package progress

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/pkg/status"
)

func copying(rows int64) *status.Report {
	return &status.Report{
		Job: "shop", Running: true, Phase: status.PhaseCopying, Mode: "old",
		Sources: []status.Source{{Name: "old"}},
		Targets: []status.Target{{Name: "dn0"}},
		Tables: []status.Table{
			{Name: "done", State: status.PhaseStreaming, RowsCopied: 10, RowsEstimated: 99},
			{Name: "later\x1b[2J", State: status.TableWaiting},
			{Name: "orders", State: status.PhaseCopying, RowsCopied: rows, RowsEstimated: 100_000},
		},
	}
}

func TestRateAndEstimate(t *testing.T) {
	var meter Meter
	start := time.Now()
	// Rows copied by an earlier run must not count towards the rate.
	for second := range 4 {
		meter.Observe(copying(37_500+1000*int64(second)), start.Add(time.Duration(second)*time.Second))
	}
	var out strings.Builder
	meter.Write(&out, copying(40_500), 2)
	for _, want := range []string{
		`^shop: copying, mode old, 1 of 3 tables copied, rows 1,000/s, ETA 1m0s\n`,
		`\norders +copying +█{8}░{12}  40% +40,500 +1,000/s +1m0s +0\n"later\\x1b\[2J" +waiting.*\nand 1 more\n`,
		`\ndn0 +unknown `,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("want %s in\n%s", want, &out)
		}
	}
}

func TestRecopyAndLongRuns(t *testing.T) {
	var meter Meter
	start := time.Now()
	for second := range 2 * historyLength {
		meter.Observe(copying(int64(second%100)), start.Add(time.Duration(second)*time.Second))
		if rate := meter.latest().CopiedPerSecond; rate < 0 || rate > 1.001 {
			t.Fatalf("the rate is %v at second %d", rate, second)
		}
	}
	if points := len(meter.History()); points != historyLength {
		t.Errorf("%d points are kept", points)
	}
}

func TestNoEscapeCodesOutsideATerminal(t *testing.T) {
	var out strings.Builder
	screen := NewScreen(&out)
	screen.Show("bars\n")
	if _, err := screen.Write([]byte("line\n")); err != nil || out.String() != "line\n" {
		t.Errorf("got %q, %v", &out, err)
	}
}
