// Package engine lets copy, stream and refresh take turns under one rule:
//
//	A row read from the source is read at or after everything already applied, and nothing from
//	the stream is applied between that read and its write.
//
// An Engine runs once. After any error its owner makes a new one from the last checkpoint, so a
// lost connection and a crash are recovered from in the same way.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/window"
)

// drainTime is how long writes in flight may take to finish after a stop.
const drainTime = 5 * time.Second

// Options are an Engine's surroundings.
type Options struct {
	Plan *router.Plan
	// Progress is where to go on from, with an entry for each table of Plan. The engine takes it over.
	Progress      *checkpoint.Progress
	Sources       []Source
	Targets       Targets
	TargetReaders []refresh.Reader
	Store         Store
	Tuning        config.Tuning
	SpoolDir      string
	Logger        *slog.Logger
	// Tick is the time between checkpoints, and between measurements of lag. With none, every
	// step is checkpointed and lag is not measured.
	Tick time.Duration

	// The rest is optional.
	Throttle Throttle
	// Replicas holds the replica to copy from, by source.
	Replicas map[int]Replica
	Migrator Migrator
	// Covers reports whether the config would sync a table of that name, were it to appear.
	Covers func(router.Origin) bool
	// Written is told of each window and refresh once it is committed. It must not keep the batches.
	Written func([]window.Batch)
	// Refreshed is told of keys that were read again from the source, whether or not that led to a write.
	Refreshed func(*router.Table, []schema.Key)
	// Counters may outlive the engine.
	Counters *Counters
}

// Engine moves the rows of one plan.
type Engine struct {
	Options
	feeds     []*feed
	tables    map[*router.Table]*table
	window    *window.Window
	refresher *refresh.Refresher
	lag       *lagMeter
	indexer   indexer

	// stop ends when the engine should stop; work ends drainTime later.
	stop, work context.Context //nolint:containedctx // log callbacks have no context of their own
	wake       chan struct{}
	requests   chan request
	waiting    atomic.Int32 // callers of Do
	done       chan struct{}

	// outstanding lists the tables that need more than the stream.
	outstanding []*table
	mismatch    *mismatch
	migration   *checkpoint.Migration // of the transaction being delivered
	unsaved     bool
	savedAt     time.Time

	// mu guards Progress, the tables and interrupt against copy workers and Status.
	mu        sync.Mutex
	interrupt func() // ends the round in progress

	published published
}

// table is a table's rules with its progress.
type table struct {
	*router.Table
	saved    *checkpoint.Table
	counters *tableCounters
	// horizon is, by source, a position past every read whose rows are on the targets.
	horizon  []binlog.Position
	indexing bool
	// rowBytes is the mean size of the last chunk's rows. rowsInTime limits the next chunk if the
	// last was slow.
	rowBytes, rowsInTime int
}

// New returns an engine that is ready to Run.
func New(o Options) *Engine {
	if o.Counters == nil {
		o.Counters = new(Counters)
	}
	e := &Engine{
		Options: o, tables: map[*router.Table]*table{}, window: window.New(o.Plan),
		wake: make(chan struct{}, 1), requests: make(chan request), done: make(chan struct{}),
		lag: newLagMeter(len(o.Sources)), indexer: indexer{results: make(chan indexResult, len(o.Plan.Tables))},
	}
	names := make([]string, len(o.Sources))
	for i, source := range o.Sources {
		names[i] = o.Progress.Sources[i].Name
		e.feeds = append(e.feeds, &feed{engine: e, index: i, source: source})
	}
	readers := make([]refresh.Reader, len(o.Sources))
	for i, source := range o.Sources {
		readers[i] = source
	}
	e.refresher = refresh.New(refresh.Options{
		Plan: o.Plan, Sources: readers, SourceNames: names, Targets: o.TargetReaders, Write: e.write, Stale: e.markStale, Refreshed: o.Refreshed,
		Orphaned: func(t *router.Table) { e.tables[t].counters.orphans.Add(1) },
		Memory:   e.share(refreshShare), Parallel: o.Tuning.CopyWorkers,
	})
	for _, saved := range o.Progress.Tables {
		t := o.Plan.ByID(saved.ID)
		e.tables[t] = &table{Table: t, saved: saved, counters: o.Counters.of(saved.ID)}
	}
	for _, saved := range o.Progress.Tables {
		e.refresher.Import(o.Plan.ByID(saved.ID), saved.Pending)
	}
	e.review()
	return e
}

// Eighths of the memory budget. Windows and chunks take turns, and so does their memory.
const (
	windowShare    = 3
	chunkShare     = 3
	readAheadShare = 1
	refreshShare   = 1
)

func (e *Engine) share(eighths int64) int { return int(e.Tuning.Memory * eighths / 8) }

// Run works until ctx ends, which is no error, or until it fails. ErrReplan asks for a new engine.
func (e *Engine) Run(ctx context.Context) error {
	defer close(e.done)
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, cancel) })()
	e.stop, e.work = ctx, work

	defer e.closeFeeds()
	err := e.openFeeds()
	if err == nil {
		stopMeasuring := e.lag.start(ctx, e.Sources, e.Tick, e.nudge)
		err = e.loop()
		e.stopIndexing()
		stopMeasuring()
	}
	if e.migration != nil {
		return err // its checkpoint, or else the one before its statement, stands
	}
	_, halted := fault.As(err)
	if ctx.Err() != nil && !halted {
		err = nil
	}
	// After a transient error the last checkpoint stands, since it is the older: a target that
	// has just crashed may have lost commits that a replay can still give it.
	if e.unsaved && (err == nil || halted) {
		if saveErr := e.save(); saveErr != nil && !halted {
			return saveErr
		}
	}
	return err
}

func (e *Engine) loop() error {
	var tick <-chan time.Time
	if e.Tick > 0 {
		ticker := time.NewTicker(e.Tick)
		defer ticker.Stop()
		tick = ticker.C
	}
	for e.stop.Err() == nil {
		busy, err := e.step()
		if err != nil {
			return err
		}
		wake := e.wake
		if busy {
			wake = alwaysReady
		}
		if len(e.indexer.results) > 0 || e.waiting.Load() > 0 && e.Tick > 0 {
			wake = nil // they go first
		}
		select {
		case <-e.stop.Done():
		case <-wake:
		case <-tick:
		case r := <-e.requests:
			err = e.serve(r)
		case built := <-e.indexer.results:
			err = e.indexesBuilt(built)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) nudge() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

var alwaysReady = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// step applies one window or, while tables need bulk work, gives the stream its turn and then
// runs one round.
func (e *Engine) step() (busy bool, err error) {
	e.startIndexing()
	if !e.needsRound() {
		busy, err := e.applyWindow()
		return busy || e.needsRound(), err
	}
	if err := e.catchUp(); err != nil {
		return false, err
	}
	return true, e.round()
}

func (e *Engine) write(ctx context.Context, batches []window.Batch) error {
	if err := e.Targets.Apply(ctx, batches); err != nil {
		return err
	}
	if e.Written != nil {
		e.Written(batches)
	}
	return nil
}

func (e *Engine) saveIfDue() error {
	if !e.unsaved || time.Since(e.savedAt) < e.Tick {
		return nil
	}
	return e.save()
}

// save writes a checkpoint. In a round, the caller holds mu.
func (e *Engine) save() error {
	pending := e.refresher.Export()
	for _, t := range e.Progress.Tables {
		t.Pending = pending[t.ID]
	}
	e.Progress.Ledger = e.Targets.Ledger()
	if err := e.Store.Save(e.Progress); err != nil {
		return err
	}
	for _, f := range e.feeds {
		f.log.Saved(e.Progress.Sources[f.index].Position)
	}
	e.unsaved, e.savedAt = false, time.Now()
	e.published.savedAt.Store(e.savedAt.UnixNano())
	return nil
}
