package verify

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/binsync/binsync/pkg/config"
)

// crowdedRest keeps a journal that stays crowded from being looked at after every window.
const crowdedRest = 50 * time.Millisecond

// Chore is work that a daemon does by itself, again and again.
type Chore struct {
	// Every is the rest before each run.
	Every time.Duration
	Run   func(context.Context, *Verifier) error
}

// Chores returns the work of reconciling. Each runs beside the others, so that a long scan does not
// hold up the changed keys.
func Chores(settings config.Verify) []Chore {
	quiet := func(v *Verifier) *check {
		c := v.newCheck(settings.Repair)
		c.found = c.logFindings()
		return c
	}
	chores := []Chore{{crowdedRest, func(ctx context.Context, v *Verifier) error {
		if _, err := receive(ctx, v.Journal.crowded); err != nil || !v.Journal.guarded() {
			return err
		}
		c := quiet(v)
		return c.explain(ctx, c.recheck(ctx, keysOfCompared))
	}}}
	if settings.Interval == 0 {
		return chores
	}
	chores = append(chores, Chore{settings.Interval, func(ctx context.Context, v *Verifier) error {
		c := quiet(v)
		return c.explain(ctx, c.recheck(ctx, allKeys))
	}})
	if settings.RowsPerSecond == 0 {
		return chores
	}
	limiter := rate.NewLimiter(rate.Limit(settings.RowsPerSecond), settings.RowsPerSecond)
	return append(chores,
		Chore{settings.Interval, func(ctx context.Context, v *Verifier) error {
			c := quiet(v).gently(limiter)
			if v.Journal.remainder().Ranges == 0 {
				return nil
			}
			return c.explain(ctx, c.recheck(ctx, keysAndRanges))
		}},
		Chore{settings.Interval, func(ctx context.Context, v *Verifier) error {
			c := quiet(v).gently(limiter)
			_, err := (&pass{check: c, name: "background"}).run(ctx, Request{Repair: settings.Repair})
			return c.explain(ctx, err)
		}})
}

// gently makes a check read a little at a time, within a limit of its own as well as the job's.
func (c *check) gently(limiter *rate.Limiter) *check {
	c.workers, c.rangeRows = 1, min(c.rangeRows, limiter.Burst())
	c.pace = func(ctx context.Context, rows, bytes int) error {
		for owed := rows; owed > 0; owed -= limiter.Burst() {
			if err := limiter.WaitN(ctx, min(owed, limiter.Burst())); err != nil {
				return err
			}
		}
		return c.Throttle.Wait(ctx, rows, bytes)
	}
	return c
}

// guarded reports whether an overflow would cost some table its verify.
func (j *Journal) guarded() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for id, e := range j.saved.Tables {
		if (e.begun || !e.ComparedAt.IsZero()) && len(j.changed.tables[id].keys) > 0 {
			return true
		}
	}
	return false
}
