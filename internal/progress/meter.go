package progress

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/status"
)

const (
	historyLength = 900
	// Rows arrive a chunk at a time, so rates are averaged over about this long.
	smoothing = 5 * time.Second
)

// Point is the whole job at one moment.
type Point struct {
	At               time.Time `json:"at"`
	CopiedPerSecond  float64   `json:"copied_per_second"`
	ChangesPerSecond float64   `json:"changes_per_second"`
	LagSeconds       *float64  `json:"lag_seconds"`
}

// Meter derives rates from successive reports. The zero value is ready and safe for concurrent use.
type Meter struct {
	mu      sync.Mutex
	tables  map[string]tableRates
	history []Point
}

type tableRates struct{ copied, changes rate }

// rate is a moving average of a counter's growth.
type rate struct {
	count int64
	// weight corrects the young average for having started at zero.
	sum, weight float64
}

func (r rate) next(count int64, elapsed time.Duration) rate {
	if elapsed <= 0 || count < r.count {
		return rate{count: count}
	}
	share := 1 - math.Exp(-elapsed.Seconds()/smoothing.Seconds())
	growth := float64(count-r.count) / elapsed.Seconds()
	return rate{count, r.sum + share*(growth-r.sum), r.weight + share*(1-r.weight)}
}

func (r rate) perSecond() float64 {
	if r.weight == 0 {
		return 0
	}
	return r.sum / r.weight
}

// Observe takes in the report of the given moment.
func (m *Meter) Observe(report *status.Report, at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	point := Point{At: at, LagSeconds: report.Lag()}
	tables := make(map[string]tableRates, len(report.Tables))
	for _, t := range report.Tables {
		var elapsed time.Duration
		old, seen := m.tables[t.Name]
		if seen {
			elapsed = at.Sub(m.history[len(m.history)-1].At)
		}
		now := tableRates{old.copied.next(t.RowsCopied, elapsed), old.changes.next(t.Changes, elapsed)}
		point.CopiedPerSecond += now.copied.perSecond()
		point.ChangesPerSecond += now.changes.perSecond()
		tables[t.Name] = now
	}
	m.tables = tables
	m.history = append(m.history[max(len(m.history)+1-historyLength, 0):], point)
}

// History returns the latest points, oldest first.
func (m *Meter) History() []Point {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.history)
}

func (m *Meter) latest() Point {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.history) == 0 {
		return Point{}
	}
	return m.history[len(m.history)-1]
}

func (m *Meter) copyRate(table string) float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tables[table].copied.perSecond()
}
