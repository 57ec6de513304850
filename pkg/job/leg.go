package job

import (
	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/router"
)

// leg is one direction of the job. Both run on the same engine.
type leg struct {
	flow string
	// cfg has the servers that this direction reads as its sources.
	cfg     *config.Config
	plan    func(*checkpoint.Progress) (*router.Plan, error)
	tables  engine.Counters
	targets []applier.Counters
}

func forwardLeg(cfg *config.Config) *leg {
	return &leg{
		flow: forwardFlow, cfg: cfg, targets: make([]applier.Counters, len(cfg.Targets)),
		plan: func(progress *checkpoint.Progress) (*router.Plan, error) { return router.Build(cfg, progress.Inputs()) },
	}
}

func (j *Job) reverseLeg(layout *cutover.Layout) *leg {
	reverse := cutover.NewReverse(j.cfg, layout)
	return &leg{
		flow: reverseFlow, cfg: reverse.Config, targets: make([]applier.Counters, len(reverse.Config.Targets)),
		plan: func(progress *checkpoint.Progress) (*router.Plan, error) {
			_, there, err := j.load(j.forward)
			if err != nil {
				return nil, err
			}
			return reverse.Plan(there, progress.Inputs())
		},
	}
}

func (j *Job) currentLeg() *leg {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.leg
}

// load returns a leg's last checkpoint with its plan, unless the config no longer fits it.
func (j *Job) load(l *leg) (*checkpoint.Progress, *router.Plan, error) {
	progress, err := j.progressOf(l)
	if err != nil {
		return nil, nil, err
	}
	if progress == nil {
		return nil, nil, errNotStarted
	}
	if err := l.sameSources(progress); err != nil {
		return nil, nil, err
	}
	plan, err := l.plan(progress)
	if err != nil {
		return nil, nil, err
	}
	return progress, plan, sameRules(progress, plan)
}
