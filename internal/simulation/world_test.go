package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/router"
)

const (
	sourceDatabase = "shop"
	targetCount    = 3
	// mostSteps is far beyond what a schedule needs, so reaching it means that the engine never settles.
	mostSteps = 200_000
)

// flaw breaks one half of the engine's rule from outside, to show that the simulation notices.
type flaw int

const (
	sound flaw = iota
	readsBehindTheStream
	streamOvertakesChunk
)

var (
	errCrash   = errors.New("crash")
	errEndless = errors.New("the engine never settled")
)

// world is one schedule.
type world struct {
	*scenario
	flaw    flaw
	tuning  config.Tuning
	sources []*source
	targets []*target

	mu          sync.Mutex
	random      *rand.Rand
	commitsLeft int
	crashesLeft int
	// One step in this many commits, and one in this many crashes.
	commitOdds, crashOdds int
	steps, idleSteps      int
	crashed               bool
	checkpoint            []byte
	engine                *engine.Engine
	finish                func()
}

func newWorld(s *scenario, seed uint64, f flaw) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		scenario: s, flaw: f, random: random, commitsLeft: 5 + random.IntN(40), crashesLeft: random.IntN(5),
		commitOdds: 1 + random.IntN(20), crashOdds: 10 + random.IntN(150),
		tuning: config.Tuning{Memory: 1 << 20, CopyWorkers: 1, ChunkRows: 1 + random.IntN(5)},
	}
	switch seed % 8 {
	case 0:
		w.tuning.Memory = 4000 // windows close inside transactions, and pending rows overflow
	case 1:
		w.tuning.CopyWorkers = 3 // the only schedules that the seed does not fix wholly
	}
	for range s.sources {
		w.sources = append(w.sources, &source{world: w, versions: []database{{}}})
	}
	for range targetCount {
		w.targets = append(w.targets, &target{w, database{}})
	}
	for range 12 * len(s.tables) {
		w.commit()
	}
	return w
}

// step lets the world move, then runs one action of a server unless the daemon has crashed.
func (w *world) step(action func()) error {
	if w.tuning.CopyWorkers > 1 {
		runtime.Gosched()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.steps++; w.steps > mostSteps {
		return errEndless
	}
	if w.commitsLeft > 0 && w.random.IntN(w.commitOdds) == 0 {
		w.commitsLeft--
		w.commit()
	}
	if s := w.sources[w.random.IntN(len(w.sources))]; s.visible < len(s.log) && w.random.IntN(w.commitOdds+1) == 0 {
		s.visible++
	}
	if !w.crashed && w.crashesLeft > 0 && w.random.IntN(w.crashOdds) == 0 {
		w.crashesLeft, w.crashed = w.crashesLeft-1, true
	}
	if w.crashed {
		return errCrash
	}
	action()
	return nil
}

func (w *world) shuffle(writes []write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.random.Shuffle(len(writes), func(i, j int) { writes[i], writes[j] = writes[j], writes[i] })
}

// commit logs one transaction on one source. With several, rows move by leaving one and being
// made again in another.
func (w *world) commit() {
	s := w.sources[w.random.IntN(len(w.sources))]
	var others []database
	for _, other := range w.sources {
		if other != s {
			other.visible = len(other.log) // the application has seen its commits there
			others = append(others, other.latest())
		}
	}
	data := s.latest().clone()
	var changes []change
	for range 1 + w.random.IntN(5) {
		if c := data.randomChange(w.random, w.tables[w.random.IntN(len(w.tables))]); data.allows(c, w.tables, others) {
			data.apply(c, w.tables)
			changes = append(changes, c)
		}
	}
	s.log, s.versions = append(s.log, changes), append(s.versions, data)
}

// idle ends the run once the workload is over and the engine has had nothing to do for a while.
func (w *world) idle() {
	behind := slices.ContainsFunc(w.sources, func(s *source) bool { return s.delivered < len(s.log) })
	if w.idleSteps++; behind || w.commitsLeft > 0 || w.engine.Busy() {
		w.idleSteps = 0
	}
	if w.idleSteps > 3*len(w.sources) {
		w.finish()
	}
}

// Save loses most checkpoints, as if they were taken seldom.
func (w *world) Save(p *checkpoint.Progress) error {
	var err error
	return errors.Join(w.step(func() {
		if w.checkpoint == nil || w.random.IntN(4) == 0 {
			w.checkpoint, err = json.Marshal(p)
		}
	}), err)
}

// run migrates until everything is applied, restarting after each crash.
func (w *world) run() error {
	start := &checkpoint.Progress{}
	for _, s := range w.sources {
		s.visible = max(s.visible, len(s.log)-w.random.IntN(3))
		start.Sources = append(start.Sources, checkpoint.Source{Position: position(s.visible)})
	}
	for _, t := range w.plan.Tables {
		start.Tables = append(start.Tables, w.admit(t, nil))
	}
	var err error
	if w.checkpoint, err = json.Marshal(start); err != nil {
		return err
	}
	for err = errCrash; errors.Is(err, errCrash); {
		w.crashed = false
		err = w.session()
	}
	return err
}

func (*world) admit(t *router.Table, since []binlog.Position) *checkpoint.Table {
	saved := checkpoint.NewTable(t, since)
	saved.Unindexed = false // a build runs on a goroutine of its own, which no seed orders
	return saved
}

func (w *world) session() error {
	progress := &checkpoint.Progress{}
	if err := json.Unmarshal(w.checkpoint, progress); err != nil {
		return err
	}
	for _, saved := range progress.Tables {
		saved.Input = w.plan.ByID(saved.ID).Input
	}
	if w.steps > 0 && w.random.IntN(6) == 0 {
		if err := w.recopy(progress); err != nil {
			return err
		}
	}
	options := engine.Options{
		Plan: w.plan, Progress: progress, Targets: &targets{world: w}, Store: w, Tuning: w.tuning, Logger: slog.New(slog.DiscardHandler),
	}
	for _, s := range w.sources {
		options.Sources = append(options.Sources, s)
	}
	for _, t := range w.targets {
		options.TargetReaders = append(options.TargetReaders, t)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w.engine, w.finish, w.idleSteps = engine.New(options), cancel, 0
	return w.engine.Run(ctx)
}

// recopy starts one table over, as the operator's command does.
func (w *world) recopy(progress *checkpoint.Progress) (err error) {
	var since []binlog.Position
	for _, s := range w.sources {
		since = append(since, position(s.visible))
	}
	i := w.random.IntN(len(progress.Tables))
	id := progress.Tables[i].ID
	progress.Tables[i] = w.admit(w.plan.ByID(id), since)
	for _, t := range w.targets {
		delete(t.data, id)
	}
	w.checkpoint, err = json.Marshal(progress)
	return err
}

// difference describes the first table that is not exact, or returns nil.
func (w *world) difference() error {
	for _, spec := range w.tables {
		want := make([][]row, targetCount)
		for _, s := range w.sources {
			for _, r := range s.latest().sorted(spec.name) {
				for _, home := range spec.home(s.latest(), r) {
					want[home] = append(want[home], r)
				}
			}
		}
		for i, t := range w.targets {
			slices.SortFunc(want[i], slices.Compare)
			if got := t.data.sorted(spec.name); !reflect.DeepEqual(got, want[i]) {
				return fmt.Errorf("%s on target %d holds %v, want %v", spec.name, i, got, want[i])
			}
		}
	}
	return nil
}
