package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/replica"
)

func (c *checker) checkReplicas(ctx context.Context) {
	servers := slices.Concat(c.cfg.Sources, c.cfg.Targets)
	c.each(len(servers), func(i int, f *findings) {
		for _, r := range servers[i].Replicas {
			c.refuseAtFirst(f, checkReplica(ctx, r, r.Name == servers[i].ReadFrom, f))
		}
	})
}

// refuseAtFirst is for what a job that has begun can wait out, such as a failover.
func (c *checker) refuseAtFirst(f *findings, problem error) {
	if problem != nil && c.options.Started {
		f.warn(problem.Error())
	} else {
		f.refuse(problem)
	}
}

// checkReplica returns what may pass by itself, and adds to f what will not.
func checkReplica(ctx context.Context, r config.Replica, read bool, f *findings) error {
	l := &login{endpoint: r.Endpoint}
	err := l.open(ctx)
	defer l.close()
	if err != nil {
		return err
	}
	needs := []grants.Need{{Privileges: []string{"REPLICATION CLIENT"}}}
	if l.server.MariaDB {
		needs[0].Privileges = []string{"REPLICA MONITOR"}
	}
	if read {
		needs = append(needs, grants.Need{Database: r.Endpoint.Database, Privileges: []string{"SELECT"}})
	}
	if !l.require(f, needs...) {
		return nil
	}
	channels, err := replica.Channels(ctx, l.db)
	if err != nil {
		return r.Endpoint.Explain(err)
	}
	for _, channel := range channels {
		if filter := channel.Filter(); read && filter != "" {
			f.refuse(fault.Halt(fmt.Sprintf("replica %s may lack rows, since %s is set there", r.Endpoint, filter),
				"name a full replica in read_from, or remove read_from"))
		}
	}
	if _, err := replica.Lag(ctx, l.db); err != nil {
		return fault.Halt(fmt.Sprintf("cannot read the lag of replica %s: %v", r.Endpoint, err),
			"start its replication, or remove it from the config")
	}
	return nil
}
