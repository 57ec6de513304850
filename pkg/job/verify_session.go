package job

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/verify"
)

// errNoStream means that the job is paused, halted or has nothing left to stream.
var errNoStream = errors.New("the stream is not running")

// attached is the verifier of a session.
type attached struct {
	*verify.Verifier
	// lifetime ends with the session, which waits for users before it closes their readers.
	lifetime context.Context //nolint:containedctx // it is joined to each user's own
	users    sync.WaitGroup
}

// journal returns what is known of a flow's targets.
func (j *Job) journal(flow string) (*verify.Journal, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.store == nil {
		return nil, errNotStarted
	}
	if j.journals[flow] == nil {
		journal, err := verify.OpenJournal(j.store, flow, j.cfg.Tuning.Memory)
		if err != nil {
			return nil, err
		}
		j.journals[flow] = journal
	}
	return j.journals[flow], nil
}

// forgetVerified voids a flow's verify of one table, or with no ID of all.
func (j *Job) forgetVerified(flow, id string) error {
	journal, err := j.journal(flow)
	if err != nil {
		return err
	}
	return journal.Forget(id)
}

// track has a flow's journal follow the engine that options describe.
func (j *Job) track(flow string, options *engine.Options) (*verify.Journal, error) {
	journal, err := j.journal(flow)
	if err != nil {
		return nil, err
	}
	options.Written, options.Refreshed = journal.Written, journal.Refreshed
	options.Store = journaledStore{options.Store, journal}
	return journal, journal.Track(options.Plan, options.Progress)
}

// journaledStore lets no checkpoint pass a change that the journal has not saved.
type journaledStore struct {
	engine.Store
	journal *verify.Journal
}

func (s journaledStore) Save(progress *checkpoint.Progress) error {
	if err := s.journal.Flush(); err != nil {
		return err
	}
	return s.Store.Save(progress)
}

func (j *Job) newVerifier(cfg *config.Config, journal *verify.Journal, options *engine.Options) *verify.Verifier {
	v := &verify.Verifier{
		Plan: options.Plan, Targets: options.TargetReaders, Journal: journal, Tuning: cfg.Tuning, Throttle: j.throttle, Logger: j.log,
		Inspect: func(ctx context.Context) ([]*schema.Table, error) { return inspectNodes(ctx, cfg, options.Plan) },
	}
	for _, source := range options.Sources {
		v.Sources = append(v.Sources, source)
	}
	if cfg == j.cfg { // the replicas are those of the job's own sources
		v.ScanSources = j.replicas.scanners(options.Sources)
	}
	for _, target := range cfg.Targets {
		v.TargetNames = append(v.TargetNames, target.Name)
	}
	return v
}

// attach offers a verifier for an engine until detach, which follows the engine's Run.
func (j *Job) attach(cfg *config.Config, journal *verify.Journal, e *engine.Engine) (detach func()) {
	lifetime, end := context.WithCancel(context.Background())
	a := &attached{Verifier: j.newVerifier(cfg, journal, &e.Options), lifetime: lifetime}
	a.Engine = e
	j.update(func() { j.verifier = a })
	return func() {
		j.update(func() { j.verifier = nil })
		end()
		a.users.Wait()
	}
}

// withVerifier runs use with the session's verifier, and again with the next if that one ends first.
func (j *Job) withVerifier(ctx context.Context, use func(context.Context, *verify.Verifier) error) error {
	for ctx.Err() == nil {
		j.mu.Lock()
		a, aborted, changed := j.verifier, j.aborted, j.changed
		stopped := j.running && j.commands == 0 && (j.control.Paused || j.control.Halt != nil || j.stage.idle())
		if a != nil {
			a.users.Add(1)
		}
		j.mu.Unlock()
		switch {
		case a != nil:
			if err := a.use(ctx, use); !errors.Is(err, engine.ErrGone) {
				return err
			}
		case aborted:
			return errAborted
		case stopped:
			return errNoStream
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (a *attached) use(ctx context.Context, use func(context.Context, *verify.Verifier) error) error {
	defer a.users.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.lifetime, cancel)()
	err := use(ctx, a.Verifier)
	if err != nil && a.lifetime.Err() != nil {
		return engine.ErrGone
	}
	return err
}

// reconcile does the chores of verify until stop is called.
func (j *Job) reconcile(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	for _, chore := range verify.Chores(j.cfg.Verify) {
		chores.Go(func() {
			for rest := chore.Every; ; {
				select {
				case <-time.After(rest):
				case <-ctx.Done():
					return
				}
				rest = chore.Every
				if err := j.withVerifier(ctx, chore.Run); err != nil {
					rest = max(rest, time.Second)
					if ctx.Err() == nil && !errors.Is(err, errNoStream) && !errors.Is(err, errAborted) {
						j.log.Warn("reconciling failed, and will be tried again", "error", err)
					}
				}
			}
		})
	}
	return func() {
		cancel()
		chores.Wait()
	}
}
