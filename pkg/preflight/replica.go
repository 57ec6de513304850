package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/binsync/binsync/internal/throttle"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
)

func (c *checker) checkReplicas(ctx context.Context) {
	servers := slices.Concat(c.cfg.Sources, c.cfg.Targets)
	c.each(len(servers), func(i int, f *findings) {
		for _, replica := range servers[i].Replicas {
			var found findings
			checkReplica(ctx, replica, replica.Name == servers[i].ReadFrom, &found)
			for _, problem := range found.problems {
				// The stream needs no replica, so one that is down must not keep a job from restarting.
				if problem != nil && c.options.Started {
					f.warn(problem.Error())
				} else {
					f.refuse(problem)
				}
			}
		}
	})
}

func checkReplica(ctx context.Context, replica config.Replica, read bool, f *findings) {
	l := &login{endpoint: replica.Endpoint}
	err := l.open(ctx)
	defer l.close()
	if err != nil {
		f.refuse(err)
		return
	}
	needs := []grants.Need{{Privileges: []string{"REPLICATION CLIENT"}}}
	if l.server.MariaDB {
		needs[0].Privileges = []string{"REPLICA MONITOR"}
	}
	if read {
		needs = append(needs, grants.Need{Database: replica.Endpoint.Database, Privileges: []string{"SELECT"}})
	}
	if !l.require(f, needs...) {
		return
	}
	if _, err := throttle.ReplicaLag(ctx, l.db); err != nil {
		f.refuse(fault.Halt(fmt.Sprintf("cannot read the lag of replica %s: %v", replica.Endpoint, err),
			"start its replication, or remove it from the config"))
	}
}
