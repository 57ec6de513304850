package throttle

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/replica"
)

const probeTimeout = 5 * time.Second

// probe watches one server, however many of the job's databases it holds.
type probe struct {
	endpoint  mysqlconn.Endpoint
	db        *sql.DB
	isReplica bool
}

func probesFor(cfg *config.Config) []*probe {
	var probes []*probe
	add := func(ep mysqlconn.Endpoint, isReplica bool) {
		if !slices.ContainsFunc(probes, func(p *probe) bool { return p.endpoint.Address == ep.Address && p.isReplica == isReplica }) {
			probes = append(probes, &probe{ep, ep.Open(), isReplica})
		}
	}
	for _, server := range slices.Concat(cfg.Sources, cfg.Targets) {
		add(server.Endpoint, false)
		for _, replica := range server.Replicas {
			add(replica.Endpoint, true)
		}
	}
	return probes
}

func firstStrain(ctx context.Context, probes []*probe, limits config.Throttle) string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	strains := make([]string, len(probes))
	var group sync.WaitGroup
	for i, p := range probes {
		group.Go(func() { strains[i] = cmp.Or(p.lagging(ctx, limits), p.busy(ctx, limits)) })
	}
	group.Wait()
	return cmp.Or(strains...)
}

// lagging counts a replica whose lag cannot be read as behind: that may be the copy's doing.
func (p *probe) lagging(ctx context.Context, limits config.Throttle) string {
	if !p.isReplica || limits.ReplicaLag == 0 {
		return ""
	}
	lag, err := replica.Lag(ctx, p.db)
	switch {
	case err != nil:
		return fmt.Sprintf("replica %s, whose lag is unknown: %v", p.endpoint.Name, err)
	case lag > limits.ReplicaLag:
		return fmt.Sprintf("replica %s to catch up (%s behind, limit %s)", p.endpoint.Name, lag, limits.ReplicaLag)
	}
	return ""
}

// busy ignores errors: the work itself reports a server that is down, and `check` a missing privilege.
func (p *probe) busy(ctx context.Context, limits config.Throttle) string {
	for _, gauge := range []struct {
		what, query string
		limit       int
	}{
		{"Threads_running", "SHOW GLOBAL STATUS LIKE 'Threads_running'", limits.ThreadsRunning},
		{"the InnoDB history length", "SELECT name, count FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'", limits.HistoryLength},
	} {
		var name string
		var value int64
		if gauge.limit > 0 && p.db.QueryRowContext(ctx, gauge.query).Scan(&name, &value) == nil && value > int64(gauge.limit) {
			return fmt.Sprintf("%s on %s to fall (%s, limit %s)",
				gauge.what, p.endpoint.Name, humanize.Comma(value), humanize.Comma(int64(gauge.limit)))
		}
	}
	return ""
}
