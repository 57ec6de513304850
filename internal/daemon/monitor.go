package daemon

import (
	"slices"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/status"
)

const (
	sampleInterval = time.Second
	busyLogEvery   = 10 * time.Second
	steadyLogEvery = time.Minute
)

// monitor samples the job's status for the charts, the terminal, the log and systemd.
type monitor struct {
	Options
	status   func() status.Report
	meter    progress.Meter
	last     status.Report
	loggedAt time.Time
}

func (m *monitor) start() (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(sampleInterval)
		defer ticker.Stop()
		for now := time.Now(); ; {
			m.sample(now)
			select {
			case now = <-ticker.C:
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
		if m.Screen != nil {
			m.Screen.Show("")
		}
	}
}

func (m *monitor) sample(now time.Time) {
	r := m.status()
	m.meter.Observe(&r, now)
	// A status takes the job's locks, so the watchdog notices a deadlock and spares a halt or a pause.
	notify(systemd.SdNotifyWatchdog + "\nSTATUS=" + progress.Text(r.Phase+", waiting for "+r.WaitingFor))
	for _, warning := range r.Warnings {
		if !slices.Contains(m.last.Warnings, warning) {
			m.Log.Warn(warning)
		}
	}
	every := busyLogEvery
	if r.Phase != status.PhaseCopying && r.Phase != status.PhaseIndexing || r.Paused || r.Halt != nil {
		every = steadyLogEvery
	}
	switch {
	case m.Screen != nil:
		m.Screen.Show(m.meter.Frame(&r, m.Screen))
	case m.loggedAt.IsZero():
		m.loggedAt = now
	case r.Phase != m.last.Phase || now.Sub(m.loggedAt) >= every:
		m.meter.Log(m.Log, &r)
		m.loggedAt = now
	}
	m.last = r
}
