package verify

import (
	"context"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// scope is how much of what has changed a recheck covers.
type scope int

const (
	// keysOfCompared keeps the tables that are or are being verified from overflowing.
	keysOfCompared scope = iota
	// allKeys includes the rows that were found to differ.
	allKeys
	keysAndRanges
)

// Recheck compares what has changed since it was last compared, beside the stream. It returns what
// has changed meanwhile, and the error of Journal.Verified.
func (v *Verifier) Recheck(ctx context.Context) (Remainder, error) {
	c := v.newCheck(false)
	c.found = c.logFindings()
	if err := c.explain(ctx, c.recheck(ctx, keysAndRanges)); err != nil {
		return Remainder{}, err
	}
	return v.Journal.remainder(), v.Journal.Verified()
}

// RecheckIn is Recheck for a caller that has the engine's turn and cannot wait for the throttle.
// If the sources take no writes, nothing is left afterwards.
func (v *Verifier) RecheckIn(ctx context.Context, held *engine.Turn) error {
	c := v.newCheck(false)
	c.held, c.found, c.pace = held, c.logFindings(), func(context.Context, int, int) error { return nil }
	if err := c.recheck(ctx, keysAndRanges); err != nil {
		return err
	}
	return v.Journal.Verified()
}

// recheck forgets changes only once they are compared, so several may run at once or be cut off.
func (c *check) recheck(ctx context.Context, how scope) error {
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	for _, t := range c.Plan.Tables {
		if err := c.recheckTable(ctx, t, how); err != nil {
			return err
		}
	}
	if how != keysOfCompared {
		c.Journal.mu.Lock()
		c.Journal.saved.RecheckedAt, c.Journal.unsaved = time.Now(), true
		c.Journal.mu.Unlock()
	}
	if c.held != nil {
		return nil // the stream is waiting, and its next checkpoint saves the journal
	}
	return c.Journal.Flush()
}

func (c *check) recheckTable(ctx context.Context, t *router.Table, how scope) error {
	var keys, wrong []schema.Key
	var spans []span
	var upTo stamp
	c.Journal.edit(t, func(e *entry, changed *changes) {
		if how == keysOfCompared && e.ComparedAt.IsZero() && !e.begun {
			return
		}
		keys, upTo = changed.list(), c.Journal.mark()
		if how >= allKeys {
			wrong = slices.Clone(e.Wrong)
		}
		if how == keysAndRanges {
			spans = changed.lostSpans()
		}
	})
	if len(keys)+len(wrong)+len(spans) == 0 {
		return nil
	}
	v := newView(t, Request{}, nil)
	if err := c.settle(ctx, v, wrong, c.found); err != nil {
		return err
	}
	if err := c.recheckKeys(ctx, v, keys); err != nil {
		return err
	}
	for i := range spans {
		spans[i].view = v
	}
	err := c.sweep(ctx, spans, func(_ context.Context, done *cut, _ bool) error {
		c.Journal.compared(done.rows)
		return nil
	})
	if err != nil {
		return err
	}
	c.Journal.edit(t, func(_ *entry, changed *changes) {
		c.Journal.changed.checked(changed, upTo, how == keysAndRanges)
		c.Journal.unsaved = true
	})
	return nil
}

// recheckKeys takes a turn from the stream only for the keys that do not match at a glance.
func (c *check) recheckKeys(ctx context.Context, v *view, keys []schema.Key) error {
	var suspects []schema.Key
	err := inBatches(keys, func(batch []schema.Key) error {
		t := c.newTrial(v, batch)
		if err := t.glance(ctx); err != nil {
			return err
		}
		if found, unplaced := t.differences(); unplaced != nil {
			suspects = append(suspects, batch...)
		} else {
			suspects = append(suspects, keysOf(found)...)
		}
		c.Journal.compared(int64(len(batch)))
		return c.pace(ctx, len(batch), t.bytes)
	})
	if err != nil {
		return err
	}
	return c.settle(ctx, v, suspects, c.found)
}

// logFindings returns a function that logs the first differences. Values stay out of the log.
func (c *check) logFindings() func(*Difference) error {
	logged := 0
	return func(d *Difference) error {
		if logged++; logged <= firstDifferences {
			c.Logger.Warn("a row differs", "table", d.Table, "key", d.Key, "kind", d.Kind, "on", d.Place.String(), "repaired", d.Repaired)
		}
		return nil
	}
}
