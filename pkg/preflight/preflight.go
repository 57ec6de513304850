// Package preflight finds, without changing anything, every reason why a job cannot run.
package preflight

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/pkg/catalog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/sample"
)

// parallelism bounds the checks, and so the connections, at work at one time.
const parallelism = 8

// Options says what is known from the job's state.
type Options struct {
	// Saved holds the definitions at the checkpoint, which replace those found under the same ID.
	Saved []router.Input
	// Started lets the target tables that this job owns hold rows.
	Started bool
	// Sample adds what only `check` has time for.
	Sample bool
	// Leftovers lists what the targets will lack, which Sample does too.
	Leftovers bool
}

type checker struct {
	cfg     *config.Config
	options Options
	report  *Report
	logins  []*login
	sources []*login
	targets []*login
	seen    map[string]bool
}

// Run checks the job. A check that depends on a failed one is left out, so that each problem
// in the report has a cause of its own.
func Run(ctx context.Context, cfg *config.Config, options Options) *Report {
	c := &checker{cfg: cfg, options: options, report: &Report{}, seen: map[string]bool{}}
	c.connect(ctx)
	defer c.disconnect()

	c.makePlan(ctx)
	c.each(len(c.sources), func(i int, f *findings) { c.checkSource(ctx, i, f) })
	c.checkTargets(ctx)
	c.checkReplicas(ctx)
	if c.report.Plan != nil {
		c.each(len(c.sources), func(i int, f *findings) { c.checkZones(ctx, i, f) })
		c.describePlan()
		if options.Sample || options.Leftovers {
			c.listLeftovers(ctx)
			c.takeSample(ctx)
		}
	}
	if ctx.Err() != nil {
		c.report.Problems = []error{ctx.Err()}
	}
	return c.report
}

func (c *checker) makePlan(ctx context.Context) {
	before := len(c.report.Problems)
	c.each(len(c.sources), func(i int, f *findings) { c.checkReadable(ctx, i, f) })
	dbs := make([]*sql.DB, len(c.sources))
	for i, source := range c.sources {
		if !source.ok() || len(c.report.Problems) > before || !c.canRead(i, c.cfg.Sources[i].Endpoint.Database) {
			return
		}
		dbs[i] = source.db
	}
	inputs, err := catalog.Discover(ctx, c.cfg, dbs, c.options.Saved...)
	c.report.Inputs = inputs
	if len(inputs) > 0 {
		var buildErr error
		c.report.Plan, buildErr = router.Build(c.cfg, inputs)
		err = errors.Join(err, buildErr)
	}
	c.add(findings{problems: fault.List(err)})
}

func (c *checker) takeSample(ctx context.Context) {
	taken, err := sample.Take(ctx, c.cfg, c.report.Plan)
	switch {
	case err == nil:
		c.report.Sample = taken
		c.add(findings{problems: taken.Problems, warnings: taken.Warnings})
	case len(c.report.Problems) == 0: // otherwise one of them is the likely cause
		c.add(findings{problems: []error{err}})
	}
}

// each runs n checks side by side and reports their findings in order.
func (c *checker) each(n int, check func(i int, f *findings)) {
	all := make([]findings, n)
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i := range all {
		group.Go(func() error { check(i, &all[i]); return nil })
	}
	_ = group.Wait()
	for _, f := range all {
		c.add(f)
	}
}

// add drops repeats, which arise where many targets share a server.
func (c *checker) add(f findings) {
	repeated := func(text string) bool {
		seen := c.seen[text]
		c.seen[text] = true
		return seen
	}
	for _, problem := range fault.List(errors.Join(f.problems...)) {
		if !repeated(problem.Error()) {
			c.report.Problems = append(c.report.Problems, problem)
		}
	}
	c.report.Warnings = append(c.report.Warnings, slices.DeleteFunc(f.warnings, repeated)...)
	c.report.Hints = append(c.report.Hints, slices.DeleteFunc(f.hints, repeated)...)
}
