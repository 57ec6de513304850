package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

const admitTries = 5

var errRedefined = errors.New("a table's definition kept changing while the start position was taken")

// Check runs the checks of Start and changes nothing. It works beside a daemon. If they pass, it also
// says what a cutover would meet.
func Check(ctx context.Context, cfg *config.Config) (*preflight.Report, *cutover.Report) {
	j, err := peek(cfg)
	if err != nil {
		return &preflight.Report{Problems: []error{err}}, nil
	}
	defer j.Close()
	if phase := j.currentStage().Phase; phase != forward {
		return &preflight.Report{
			Problems: fault.List(j.fitsCutover()),
			Warnings: []string{"the job is in phase " + string(phase) + ", so only the config was checked; `binsync status` tells the rest"},
		}, nil
	}
	progress, err := j.progress()
	if err != nil {
		return &preflight.Report{Problems: []error{err}}, nil
	}
	report := j.preflight(ctx, progress, preflight.Options{Sample: true})
	if report.Err() == nil {
		report.Problems = append(report.Problems, fault.List(j.conforms(ctx, progress, report.Plan))...)
	}
	if report.Err() != nil {
		return report, nil
	}
	ahead, err := cutover.Assess(ctx, cfg, report)
	if err != nil {
		report.Warnings = append(report.Warnings, "cannot tell what a cutover would meet: "+err.Error())
		return report, nil
	}
	// The report has listed the rest of what is left behind, and no fence is in sight.
	ahead.Lacks, ahead.Lift = ahead.Lacks[len(report.LeftBehind):], nil
	return report, &ahead.Report
}

// Start checks the servers and the config, and records where a new job or table begins. A refusal
// has written nothing.
func (j *Job) Start(ctx context.Context) error {
	// No refusal may leave the fence of an interrupted cutover standing.
	if j.currentStage().Phase == fencing {
		if err := j.steer(ctx, func(stage) error { return nil }); err != nil {
			return err
		}
	}
	j.turn.Lock()
	defer j.turn.Unlock()
	progress, err := j.progress()
	if err != nil {
		return err
	}
	if j.currentStage().Phase == forward {
		err = j.admit(ctx, progress, func(plan *router.Plan) error { return j.conforms(ctx, progress, plan) })
	} else {
		err = j.fitsCutover()
	}
	if err != nil {
		return err
	}
	j.update(func() { j.running = true })
	// What caused a halt is still in the log. It halts the job again unless it was mended.
	return j.setControl(func(c *control) { c.Halt = nil })
}

// fitsCutover checks the config of a job that has begun to cut over. It needs no server, since the
// application depends on the daemon for its mode.
func (j *Job) fitsCutover() error {
	s := j.currentStage()
	if s.Phase == finishing || s.Phase == finished {
		return nil
	}
	_, _, err := j.load(j.forward)
	if err == nil && s.streams() {
		_, _, err = j.load(j.currentLeg())
	}
	if halt, ok := fault.As(err); ok {
		return &fault.Error{Code: halt.Code, Cause: fault.CauseOf(err), Remedy: "restore the config that the cutover was made with; it can change after a rollback"}
	}
	return err
}

func (j *Job) preflight(ctx context.Context, progress *checkpoint.Progress, options preflight.Options) *preflight.Report {
	if progress != nil {
		if err := j.forward.sameSources(progress); err != nil {
			return &preflight.Report{Problems: []error{err}}
		}
		options.Saved, options.Started = progress.Inputs(), true
	}
	return preflight.Run(ctx, j.cfg, options)
}

func (l *leg) sameSources(progress *checkpoint.Progress) error {
	same := slices.EqualFunc(progress.Sources, l.cfg.Sources, func(saved checkpoint.Source, now config.Server) bool {
		// The rules of the reverse stream know its sources by name.
		return saved.Database == now.Endpoint.Database && (l.flow == forwardFlow || saved.Name == now.Name)
	})
	if same || len(progress.Sources) == 0 {
		return nil
	}
	var were []string
	for _, source := range progress.Sources {
		were = append(were, fmt.Sprintf("%s (database %s)", source.Name, source.Database))
	}
	return fault.Halt(fmt.Sprintf("the sources have changed since the job began with %v", were),
		"restore them in the config, or run `binsync recopy` to copy everything again from the new ones")
}

// conforms checks that the saved state and the targets' ledgers belong with this config.
func (j *Job) conforms(ctx context.Context, progress *checkpoint.Progress, plan *router.Plan) error {
	var ledger checkpoint.Ledger
	if progress != nil {
		if err := sameRules(progress, plan); err != nil {
			return err
		}
		ledger = progress.Ledger
	}
	return j.audit(ctx, ledger)
}

func (j *Job) audit(ctx context.Context, ledger checkpoint.Ledger) error {
	writer, err := j.openApplier(ctx, j.forward)
	if err != nil {
		return err
	}
	defer writer.Close()
	_, err = writer.Audit(ctx, ledger)
	return err
}

func sameRules(progress *checkpoint.Progress, plan *router.Plan) error {
	var problems []error
	for _, saved := range progress.Tables {
		switch t := plan.ByID(saved.ID); {
		case saved.Rule == "":
		case t == nil || len(t.Placements) == 0:
			problems = append(problems, fault.Halt(
				fmt.Sprintf("table %s is synced by this job, but no rule covers it any more, so its copy would go stale", saved.ID),
				"restore its rule, or stop the daemon and run `binsync recopy "+saved.ID+"` to take it out of the job"))
		case t.Rule != saved.Rule:
			problems = append(problems, fault.Halt(
				fmt.Sprintf("the rule for table %s has changed since its rows were placed", saved.ID),
				"restore the rule, or stop the daemon and run `binsync recopy "+saved.ID+"` to copy it again by the new one"))
		}
	}
	return errors.Join(problems...)
}

// admit adds to progress, which is nil for a new job, the tables that it lacks, and saves it.
func (j *Job) admit(ctx context.Context, progress *checkpoint.Progress, accept func(*router.Plan) error) error {
	var err error
	for range admitTries {
		report := j.preflight(ctx, progress, preflight.Options{})
		if err := report.Err(); err != nil {
			return err
		}
		if err := accept(report.Plan); err != nil {
			return err
		}
		if err = j.record(ctx, progress, report.Plan); !errors.Is(err, errRedefined) {
			for _, warning := range report.Warnings {
				j.log.Warn(warning)
			}
			return err
		}
	}
	return err
}

func (j *Job) record(ctx context.Context, old *checkpoint.Progress, plan *router.Plan) error {
	next := checkpoint.Progress{Ledger: checkpoint.Ledger{JobID: rand.Text()}}
	if old != nil {
		next = *old
	}
	// A table that was only watched begins anew once it has a rule, and goes once nothing needs it.
	known := map[string]bool{}
	next.Tables = slices.DeleteFunc(slices.Clone(next.Tables), func(saved *checkpoint.Table) bool {
		t := plan.ByID(saved.ID)
		known[saved.ID] = saved.Rule != "" || t != nil && len(t.Placements) == 0
		return !known[saved.ID]
	})
	added := slices.DeleteFunc(slices.Clone(plan.Tables), func(t *router.Table) bool { return known[t.ID] })
	patterns := patternsOf(j.cfg)
	if len(added) > 0 && next.Patterns == patterns {
		if err := j.await(ctx, &next, added); err != nil {
			return err
		}
	} else if len(added) > 0 {
		positions, err := j.positionsFor(ctx, added)
		if err != nil {
			return err
		}
		if len(next.Sources) == 0 {
			for i, source := range j.cfg.Sources {
				next.Sources = append(next.Sources, checkpoint.Source{Name: source.Name, Database: source.Endpoint.Database, Position: positions[i], AppliedThrough: time.Now()})
			}
			positions = nil
		}
		for _, t := range added {
			next.Tables = append(next.Tables, checkpoint.NewTable(t, positions))
		}
	}
	next.Patterns = patterns
	store, err := j.state()
	if err != nil {
		return err
	}
	return store.Flow(forwardFlow).Save(&next)
}

// visible returns a visible position of each source.
func (j *Job) visible(ctx context.Context) ([]binlog.Position, error) {
	positions := make([]binlog.Position, len(j.cfg.Sources))
	for i, server := range j.cfg.Sources {
		source, err := binlog.Connect(ctx, server.Endpoint)
		if err != nil {
			return nil, server.Endpoint.Explain(err)
		}
		positions[i], err = source.Visible(ctx)
		source.Close()
		if err != nil {
			return nil, server.Endpoint.Explain(err)
		}
	}
	return positions, nil
}

// positionsFor returns a visible position of each source at which the tables have the definitions
// that were read before the call.
func (j *Job) positionsFor(ctx context.Context, tables []*router.Table) ([]binlog.Position, error) {
	positions, err := j.visible(ctx)
	if err != nil {
		return nil, err
	}
	pausepoint.At("start-position")
	for i, server := range j.cfg.Sources {
		if err := unchanged(ctx, server, i, tables); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

func unchanged(ctx context.Context, server config.Server, source int, tables []*router.Table) error {
	var names []schema.Name
	before := map[schema.Name]string{}
	for _, t := range tables {
		if origin := t.Origins[0]; origin.Source == source {
			names, before[t.Def.Name] = append(names, origin.Name), t.Def.Create
		}
	}
	db := server.Endpoint.Open()
	defer func() { _ = db.Close() }()
	after, err := schema.Load(ctx, db, names...)
	if err != nil {
		return server.Endpoint.Explain(err)
	}
	if len(after) != len(names) || slices.ContainsFunc(after, func(t *schema.Table) bool { return t.Create != before[t.Name] }) {
		return errRedefined
	}
	return nil
}
