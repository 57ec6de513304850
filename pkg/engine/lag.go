package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
)

const (
	// silentTicks without an answer from a source make its lag unknown.
	silentTicks = 3
	mostSamples = 1024
	// idleCheckpoint is how often an idle job saves that it is still up to date.
	idleCheckpoint = time.Minute
)

// lagMeter asks each source for its head on every tick. Lag is the age of the oldest head that is
// not applied, so it needs no trust in the source's clock and is true when the source is idle.
type lagMeter struct {
	mu     sync.Mutex
	tick   time.Duration
	gauges []gauge
}

type sample struct {
	head binlog.Position
	at   time.Time
}

type gauge struct {
	unapplied []sample
	answered  time.Time
	// caughtUp is false until a sample is applied. Until then, the backlog that was there at the
	// start is dated by commitTime.
	caughtUp   bool
	commitTime time.Time
}

func newLagMeter(sources int) *lagMeter { return &lagMeter{gauges: make([]gauge, sources)} }

// start measures until the function that it returns is called. wake is told of each new head.
func (m *lagMeter) start(ctx context.Context, sources []Source, tick time.Duration, wake func()) (stop func()) {
	if tick == 0 {
		return func() {}
	}
	m.mu.Lock()
	m.tick = tick
	m.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	var samplers sync.WaitGroup
	for i, source := range sources {
		samplers.Go(func() {
			ticker := time.NewTicker(tick)
			defer ticker.Stop()
			for ctx.Err() == nil {
				// A failure shows as an unknown lag; the log notices a dead link by itself.
				if head, err := source.Head(ctx); err == nil {
					m.add(i, sample{head, time.Now()})
					wake()
				}
				select {
				case <-ctx.Done():
				case <-ticker.C:
				}
			}
		})
	}
	return func() {
		cancel()
		samplers.Wait()
	}
}

func (m *lagMeter) add(source int, s sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := &m.gauges[source]
	if len(g.unapplied) == mostSamples {
		for i := range mostSamples / 2 {
			g.unapplied[i] = g.unapplied[2*i]
		}
		g.unapplied = g.unapplied[:mostSamples/2]
	}
	g.unapplied, g.answered = append(g.unapplied, s), s.at
}

// newest returns the last head that was measured and is not applied.
func (m *lagMeter) newest(source int) (binlog.Position, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	samples := m.gauges[source].unapplied
	if len(samples) == 0 {
		return binlog.Position{}, false
	}
	return samples[len(samples)-1].head, true
}

// applied records that the targets hold all that log has delivered. It returns the time of the
// newest head that this covers, or zero if it covers no further one.
func (m *lagMeter) applied(source int, log Log) (through time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := &m.gauges[source]
	n := 0
	for n < len(g.unapplied) && log.Reached(g.unapplied[n].head) {
		through = g.unapplied[n].at
		n++
	}
	g.unapplied = slices.Delete(g.unapplied, 0, n)
	g.caughtUp, g.commitTime = g.caughtUp || n > 0, log.CommitTime()
	return through
}

// read returns a source's lag, or false if it is unknown.
func (m *lagMeter) read(source int) (time.Duration, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := &m.gauges[source]
	switch {
	case time.Since(g.answered) > silentTicks*m.tick:
		return 0, false
	case len(g.unapplied) == 0:
		return 0, true
	case !g.caughtUp && !g.commitTime.IsZero():
		return max(time.Since(g.commitTime), time.Since(g.unapplied[0].at)), true
	}
	return time.Since(g.unapplied[0].at), true
}
