package job

import (
	"context"
	"errors"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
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

func (j *Job) openApplier(ctx context.Context) (*applier.Applier, error) {
	options := applier.Options{Job: j.cfg.Name, Lanes: j.cfg.Tuning.Lanes, Counters: j.targets}
	if j.cfg.Tuning.DeferIndexes {
		options.DeferAbove = int64(min(smallTable, j.cfg.Tuning.ChunkRows))
	}
	for _, target := range j.cfg.Targets {
		options.Targets = append(options.Targets, target.Endpoint)
	}
	return applier.Open(ctx, options)
}

// session connects to everything and runs one engine from the last checkpoint.
func (j *Job) session(ctx context.Context) error {
	store, err := j.state()
	if err != nil {
		return err
	}
	flow := store.Flow(forwardFlow)
	progress, err := flow.Load()
	if err != nil {
		return err
	}
	if progress == nil {
		return errors.New("the job has not been started")
	}
	plan, err := router.Build(j.cfg, progress.Inputs())
	if err != nil {
		return err
	}
	follower, closeFollower := j.follower()
	defer closeFollower()
	options := engine.Options{
		Plan: plan, Progress: progress, Store: flow, Tuning: j.cfg.Tuning, SpoolDir: j.cfg.SpoolDir(), Logger: j.log, Tick: tick,
		Throttle: j.throttle, Counters: &j.tables, Migrator: follower, Covers: covering(j.cfg),
	}
	journal, err := j.track(forwardFlow, &options)
	if err != nil {
		return err
	}
	closeReaders, err := openReaders(ctx, j.cfg, &options)
	if err != nil {
		return err
	}
	defer closeReaders()
	writer, err := j.openApplier(ctx)
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := prepare(ctx, writer, follower, plan, progress, flow); err != nil {
		return err
	}
	options.Targets = writer

	e := engine.New(options)
	defer j.attach(j.cfg, journal, e)()
	j.update(func() { j.engine, j.engineSince = e, time.Now() })
	defer j.update(func() { j.engine = nil })
	return e.Run(ctx)
}

// openReaders sets the options' Sources and TargetReaders.
func openReaders(ctx context.Context, cfg *config.Config, options *engine.Options) (closeAll func(), err error) {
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
		sources, options.Sources = append(sources, s), append(options.Sources, s)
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

// prepare takes the targets over, finishes a schema change and gives new tables their places.
func prepare(ctx context.Context, writer *applier.Applier, follower *ddl.Follower, plan *router.Plan, progress *checkpoint.Progress, flow checkpoint.Flow) error {
	err := writer.Claim(ctx, progress.Ledger, func(ledger checkpoint.Ledger) error {
		progress.Ledger = ledger
		return flow.Save(progress)
	})
	if err != nil {
		return err
	}
	err = follower.Carry(ctx, writer, progress, func() error {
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
