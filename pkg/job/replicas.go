package job

import (
	"cmp"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/replica"
)

// replicas holds, by source, the replica that its read_from names.
type replicas map[int]*replica.Reader

func openReplicas(cfg *config.Config) replicas {
	all := replicas{}
	for i := range cfg.Sources {
		if r := cfg.Sources[i].ReadReplica(); r != nil {
			all[i] = replica.NewReader(r.Endpoint)
		}
	}
	return all
}

func (all replicas) forEngine() map[int]engine.Replica {
	ports := map[int]engine.Replica{}
	for source, r := range all {
		ports[source] = r
	}
	return ports
}

func (all replicas) waitingFor() (reason string) {
	for _, r := range all {
		reason = cmp.Or(reason, r.WaitingFor())
	}
	return reason
}

func (all replicas) close() {
	for _, r := range all {
		r.Close()
	}
}
