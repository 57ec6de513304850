package engine

import (
	"context"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/refresh"
)

// replicaPatience is the least that the stream stands still for a replica to catch up with it.
const replicaPatience = 10 * time.Second

// awaitReplicas reports whether a read on each replica is now at or after everything applied.
// If not, the round is left out and the stream goes on.
func (e *Engine) awaitReplicas() (bool, error) {
	if len(e.Replicas) == 0 || !slices.ContainsFunc(e.outstanding, func(t *table) bool { return len(e.cursorsOf(t)) > 0 }) {
		return true, nil
	}
	// All that is applied is visible by now, so these heads cover it.
	heads, err := e.heads()
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(e.stop, max(e.roundTime(), replicaPatience))
	defer cancel()
	e.setInterrupt(cancel)
	defer e.setInterrupt(nil)
	for source, replica := range e.Replicas {
		if replica.Await(ctx, heads[source]) != nil {
			return false, nil //nolint:nilerr // it fails only by running out of time
		}
	}
	return true, nil
}

func (e *Engine) chunkReader(source int) refresh.Reader {
	if replica := e.Replicas[source]; replica != nil {
		return replica
	}
	return e.Sources[source]
}
