// Package applier makes every write to a target. Each is a transaction that first counts itself in
// the target's ledger, which fences off a second or frozen daemon and shows a target that lost commits.
package applier

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// definingLanes is the number of connections per server for CREATE and ALTER. They have the first
// lane numbers.
const definingLanes = 2

// Options configure an Applier.
type Options struct {
	Job     string
	Targets []mysqlconn.Endpoint
	// Lanes is the number of connections that write rows, per server.
	Lanes int
	// DeferAbove is the estimated row count above which a new table gets its secondary indexes
	// after the copy. Zero never defers.
	DeferAbove int64
	// Live makes Claim record that the application writes to the targets, so that a job whose state is
	// from before that, or lost, cannot copy over them.
	Live bool
	// Counters has an entry per target, and may outlive the Applier.
	Counters []Counters
}

// Counters count what was committed on one target.
type Counters struct{ Written, Deleted, Commits atomic.Int64 }

// Applier writes to the targets of one job. After an error, its owner makes a new one.
type Applier struct {
	Options
	servers []*server
	targets []*target
	jobID   string
	epoch   uint64
	// unbuilt holds the indexes that each node lacked when it was provisioned.
	unbuilt map[*router.Node][]string
}

// server holds the connections that the targets at one address share.
type server struct {
	endpoint mysqlconn.Endpoint // of its first target
	info     mysqlconn.Server
	// statementLog is set if the server logs statements, which rules READ COMMITTED out.
	statementLog bool
	control      *sql.DB
	writing      *lanes
	defining     *lanes
}

type target struct {
	mysqlconn.Endpoint
	server   *server
	counters *Counters
	commits  []atomic.Uint64 // by lane
	// alone is held by a transaction that has met a deadlock, and shared by the others.
	alone sync.RWMutex
}

func (t *target) table(name string) string { return schema.Name{DB: t.Database, Table: name}.SQL() }

// Open connects to the targets and writes nothing.
func Open(ctx context.Context, o Options) (*Applier, error) {
	if o.Counters == nil {
		o.Counters = make([]Counters, len(o.Targets))
	}
	a := &Applier{Options: o, unbuilt: map[*router.Node][]string{}}
	byAccount := map[mysqlconn.Account]*server{}
	for i, endpoint := range o.Targets {
		key := endpoint.Account()
		if byAccount[key] == nil {
			byAccount[key] = a.addServer(endpoint)
		}
		a.targets = append(a.targets, &target{
			Endpoint: endpoint, server: byAccount[key], counters: &o.Counters[i],
			commits: make([]atomic.Uint64, definingLanes+o.Lanes),
		})
	}
	err := each(a.servers, len(a.servers), func(s *server) error { return s.endpoint.Explain(s.inspect(ctx)) })
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Applier) addServer(endpoint mysqlconn.Endpoint) *server {
	s := &server{endpoint: endpoint, control: endpoint.Open()}
	s.control.SetMaxOpenConns(a.Lanes + definingLanes)
	s.defining = newLanes(a, s, endpoint.OpenPatient(), 0, definingLanes)
	s.writing = newLanes(a, s, endpoint.Open(), definingLanes, a.Lanes)
	a.servers = append(a.servers, s)
	return s
}

func (s *server) inspect(ctx context.Context) (err error) {
	if s.info, err = mysqlconn.Inspect(ctx, s.control); err != nil {
		return err
	}
	return s.control.QueryRowContext(ctx, "SELECT @@binlog_format = 'STATEMENT'").Scan(&s.statementLog)
}

// Server describes the server of a target.
func (a *Applier) Server(target int) mysqlconn.Server { return a.targets[target].server.info }

// Close ends every connection. No call may be in progress.
func (a *Applier) Close() {
	for _, s := range a.servers {
		s.writing.close()
		s.defining.close()
		_ = s.control.Close()
	}
}

// eachTarget runs work for all targets at once; their lanes and pools set the limit.
func (a *Applier) eachTarget(work func(*target) error) error {
	return each(a.targets, len(a.targets), func(t *target) error { return t.Explain(work(t)) })
}
