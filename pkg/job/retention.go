package job

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/status"
)

const retentionPoll = time.Minute

// retention knows how long each source keeps its binlog, through pauses and halts too.
type retention struct {
	mu       sync.Mutex
	bySource map[string]time.Duration
}

// watchRetention asks the sources of the current direction. While one does not answer, its last
// answer stands.
func (j *Job) watchRetention(ctx context.Context) {
	for ctx.Err() == nil {
		for _, source := range j.currentLeg().cfg.Sources {
			j.retention.ask(ctx, source)
		}
		select {
		case <-time.After(retentionPoll):
		case <-ctx.Done():
		}
	}
}

func (k *retention) ask(ctx context.Context, server config.Server) {
	source, err := binlog.Connect(ctx, server.Endpoint)
	if err != nil {
		return
	}
	defer source.Close()
	if kept, err := source.Retention(ctx); err == nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.bySource == nil {
			k.bySource = map[string]time.Duration{}
		}
		k.bySource[server.Name] = kept
	}
}

// describe warns once half of a retention is used up.
func (k *retention) describe(r *status.Report) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range r.Sources {
		source := &r.Sources[i]
		kept := k.bySource[source.Name]
		if kept == 0 || source.AppliedThrough.IsZero() {
			continue
		}
		expiry := source.AppliedThrough.Add(kept)
		source.Retention = &status.Retention{Seconds: kept.Seconds(), SecondsLeft: max(time.Until(expiry), 0).Seconds()}
		if time.Until(expiry) < kept/2 {
			// The text holds no countdown, so that it is logged once.
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"source %s may purge binlog that this job still needs: over half of its retention of %s is used up. Let the job catch up, or %s",
				source.Name, kept, preflight.RetentionRemedy))
		}
	}
}
