package job

import (
	"cmp"
	"context"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/replica"
	"github.com/binsync/binsync/pkg/snapshot"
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

// scanners returns, by source, what verify reads whole ranges from.
func (all replicas) scanners(sources []engine.Source) []refresh.Reader {
	readers := make([]refresh.Reader, len(sources))
	for i, source := range sources {
		if readers[i] = source; all[i] != nil {
			readers[i] = freshReplica{all[i], source}
		}
	}
	return readers
}

// freshReplica lets the replica catch up before each read. A stale one could agree with a target
// that has missed a change.
type freshReplica struct {
	replica *replica.Reader
	source  engine.Source
}

func (f freshReplica) Read(ctx context.Context, q snapshot.Query, into *snapshot.Rows) error {
	head, err := f.source.Head(ctx)
	if err != nil {
		return err
	}
	if err := f.replica.Await(ctx, head); err != nil {
		return err
	}
	return f.replica.Read(ctx, q, into)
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
