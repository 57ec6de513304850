// Package job is the life of one migration: its start, its retries and halts, and the operator's
// commands.
package job

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/binsync/binsync/internal/throttle"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/verify"
)

// Records in the state file.
const (
	controlRecord = "control"
	stageRecord   = "stage"
	// watchRecord is how far the sources were watched for writes behind the operator's own fence.
	watchRecord = "watched"
	forwardFlow = "forward"
	reverseFlow = "reverse"
)

// ErrRunning means that a daemon holds the job's state.
var ErrRunning = fault.Halt("a binsync daemon is already running with this state_dir", "stop it first, or give this job its own name")

// control is what the operator and the last run left for the next.
type control struct {
	Paused bool         `json:"paused,omitempty"`
	Halt   *fault.Error `json:"halt,omitempty"`
}

// Job is safe for concurrent use.
type Job struct {
	cfg       *config.Config
	log       *slog.Logger
	throttle  *throttle.Throttle
	replicas  replicas
	retention retention
	forward   *leg
	detour    cutover.Detour

	// helm is held by a command that depends on the phase. It is taken before turn.
	helm chan struct{}
	// turn is held by whoever works on the saved progress: Start, a session or a command.
	turn sync.Mutex

	mu      sync.Mutex
	store   *checkpoint.Store // nil until there is something to save
	control control
	stage   stage
	leg     *leg  // the one that runs in this stage, or ran last
	stuck   error // what keeps a passing phase from ending
	running bool
	aborted bool
	// commands counts those that wait for the turn or have it. No session starts meanwhile.
	commands    int
	endSession  func()
	engine      *engine.Engine // of the session, once it is set up
	engineSince time.Time
	verifier    *attached                  // likewise
	journals    map[string]*verify.Journal // by flow
	lastError   error
	retries     int64
	// changed is closed and replaced whenever any of the above changes.
	changed chan struct{}
}

// Open locks the job's state, if it has any. It creates nothing.
func Open(cfg *config.Config, log *slog.Logger) (*Job, error) {
	return open(cfg, log, checkpoint.Open)
}

func open(cfg *config.Config, log *slog.Logger, openStore func(string) (*checkpoint.Store, error)) (*Job, error) {
	j := &Job{
		cfg: cfg, log: log, throttle: throttle.New(cfg), replicas: openReplicas(cfg),
		forward: forwardLeg(cfg), helm: make(chan struct{}, 1), changed: make(chan struct{}), journals: map[string]*verify.Journal{},
	}
	j.leg = j.forward
	if !checkpoint.Exists(cfg.StatePath()) {
		return j, nil
	}
	var err error
	if j.store, err = openStore(cfg.StatePath()); err == nil {
		j.control, _, err = checkpoint.Get[control](j.store, controlRecord)
	}
	var saved stage
	if err == nil {
		saved, _, err = checkpoint.Get[stage](j.store, stageRecord)
	}
	if err != nil {
		j.Close()
		return nil, explainLock(err)
	}
	j.adopt(saved)
	return j, nil
}

// peek opens a copy of the job's state, so that it neither waits for a daemon nor holds one up.
func peek(cfg *config.Config) (*Job, error) {
	return open(cfg, slog.New(slog.DiscardHandler), checkpoint.Peek)
}

func explainLock(err error) error {
	if errors.Is(err, checkpoint.ErrLocked) {
		return ErrRunning
	}
	return err
}

// Close releases the state. Run must have returned.
func (j *Job) Close() {
	j.throttle.Close()
	j.replicas.close()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.store != nil {
		_ = j.store.Close() // every write was synced
		j.store = nil
	}
}

// Throttle returns the limits on the job's bulk work.
func (j *Job) Throttle() *throttle.Throttle { return j.throttle }

// state returns the state file, which it creates if need be.
func (j *Job) state() (*checkpoint.Store, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stateLocked()
}

func (j *Job) stateLocked() (*checkpoint.Store, error) {
	if j.store != nil {
		return j.store, nil
	}
	if checkpoint.Exists(j.cfg.StatePath()) {
		return nil, ErrRunning // made by another process since Open
	}
	store, err := checkpoint.Open(j.cfg.StatePath())
	if err != nil {
		return nil, explainLock(err)
	}
	j.store = store
	return store, nil
}

// progress returns the forward stream's last checkpoint, or nil before the first start.
func (j *Job) progress() (*checkpoint.Progress, error) { return j.progressOf(j.forward) }

func (j *Job) progressOf(l *leg) (*checkpoint.Progress, error) {
	j.mu.Lock()
	store := j.store
	j.mu.Unlock()
	if store == nil {
		return nil, nil //nolint:nilnil // no state is not an error
	}
	return store.Flow(l.flow).Load()
}

// update changes the job's fields and tells those who wait.
func (j *Job) update(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	close(j.changed)
	j.changed = make(chan struct{})
}

// setControl saves a change before it takes effect.
func (j *Job) setControl(change func(*control)) (err error) {
	j.update(func() {
		next := j.control
		if change(&next); next == j.control {
			return
		}
		var store *checkpoint.Store
		if store, err = j.stateLocked(); err == nil {
			err = checkpoint.Put(store, controlRecord, next)
		}
		if err == nil {
			j.control = next
		}
	})
	return err
}
