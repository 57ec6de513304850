package job

import (
	"context"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/ddl"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/snapshot"
)

const (
	tick = time.Second
	// smallTable is the row count up to which building indexes apart from the copy gains nothing.
	smallTable = 10000
)

// source joins a server's log and its rows.
type source struct {
	*binlog.Source
	*snapshot.Reader
}

func (s source) Follow(ctx context.Context, o binlog.Options) (engine.Log, error) {
	stream, err := s.Source.Follow(ctx, o)
	if err != nil {
		return nil, err
	}
	return stream, nil
}

func (s source) Close() {
	s.Source.Close()
	s.Reader.Close()
}

func (j *Job) openApplier(ctx context.Context, l *leg) (*applier.Applier, error) {
	options := applier.Options{Job: j.cfg.Name, Lanes: j.cfg.Tuning.Lanes, Counters: l.targets}
	if j.cfg.Tuning.DeferIndexes {
		options.DeferAbove = int64(min(smallTable, j.cfg.Tuning.ChunkRows))
	}
	for _, target := range l.cfg.Targets {
		options.Targets = append(options.Targets, target.Endpoint)
	}
	return applier.Open(ctx, options)
}

// session does the work of the job's phase until it fails or ctx ends.
func (j *Job) session(ctx context.Context) error {
	if l := j.currentLeg(); l != j.forward {
		return j.reverseSession(ctx, l, j.currentStage().Layout)
	}
	return j.stream(ctx, j.forward)
}

// stream connects to everything and runs one engine from a leg's last checkpoint.
func (j *Job) stream(ctx context.Context, l *leg) error {
	store, err := j.state()
	if err != nil {
		return err
	}
	flow := store.Flow(l.flow)
	progress, plan, err := j.load(l)
	if err != nil {
		return err
	}
	follower, closeFollower := j.follower()
	defer closeFollower()
	options := engine.Options{
		Plan: plan, Progress: progress, Store: flow, Tuning: j.cfg.Tuning, SpoolDir: j.cfg.SpoolDir(), Logger: j.log, Tick: tick,
		Throttle: j.throttle, Counters: &l.tables, Migrator: cutover.Migrator{Config: l.cfg},
	}
	if l == j.forward {
		options.Migrator, options.Covers = follower, covering(j.cfg)
	}
	journal, err := j.track(l.flow, &options)
	if err != nil {
		return err
	}
	closeReaders, err := j.openReaders(ctx, l.cfg, &options)
	if err != nil {
		return err
	}
	defer closeReaders()
	if l == j.forward {
		options.Replicas = j.replicas.forEngine()
	}
	writer, err := j.openApplier(ctx, l)
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := prepare(ctx, writer, follower, plan, progress, flow); err != nil {
		return err
	}
	options.Targets = writer

	e := engine.New(options)
	defer j.attach(l.cfg, journal, e)()
	j.update(func() { j.engine, j.engineSince = e, time.Now() })
	defer j.update(func() { j.engine = nil })
	return e.Run(ctx)
}

// openReaders sets the options' Sources and TargetReaders.
func (j *Job) openReaders(ctx context.Context, cfg *config.Config, options *engine.Options) (closeAll func(), err error) {
	var sources []source
	readers := map[mysqlconn.Account]*snapshot.Reader{}
	closeAll = func() {
		for _, s := range sources {
			s.Close()
		}
		for _, reader := range readers {
			reader.Close()
		}
	}
	for _, server := range cfg.Sources {
		s, err := connect(ctx, server.Endpoint)
		if err != nil {
			closeAll()
			return nil, err
		}
		sources, options.Sources = append(sources, s), append(options.Sources, j.detour.Around(server.Name, s))
	}
	for _, target := range cfg.Targets {
		account := target.Endpoint.Account()
		if readers[account] == nil {
			readers[account] = snapshot.NewReader(target.Endpoint)
		}
		options.TargetReaders = append(options.TargetReaders, readers[account])
	}
	return closeAll, nil
}

func connect(ctx context.Context, endpoint mysqlconn.Endpoint) (source, error) {
	log, err := binlog.Connect(ctx, endpoint)
	if err != nil {
		return source{}, endpoint.Explain(err)
	}
	return source{log, snapshot.NewReader(endpoint)}, nil
}

func claim(ctx context.Context, writer *applier.Applier, progress *checkpoint.Progress, flow checkpoint.Flow) error {
	return writer.Claim(ctx, progress.Ledger, func(ledger checkpoint.Ledger) error {
		progress.Ledger = ledger
		return flow.Save(progress)
	})
}

// prepare takes the targets over, finishes a schema change and gives new tables their places.
func prepare(ctx context.Context, writer *applier.Applier, follower *ddl.Follower, plan *router.Plan, progress *checkpoint.Progress, flow checkpoint.Flow) error {
	if err := claim(ctx, writer, progress, flow); err != nil {
		return err
	}
	err := follower.Carry(ctx, writer, progress, func() error {
		progress.Ledger = writer.Ledger()
		return flow.Save(progress)
	})
	if err != nil {
		return err
	}
	fresh := map[string]bool{}
	for _, t := range progress.Tables {
		if t.Rule != "" && !t.Provisioned {
			fresh[t.ID], t.Provisioned = true, true
		}
	}
	if err := writer.Provision(ctx, plan, fresh); err != nil || len(fresh) == 0 {
		return err
	}
	pausepoint.At("start-provisioned")
	progress.Ledger = writer.Ledger()
	return flow.Save(progress)
}
