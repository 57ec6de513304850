package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/schema"
)

// mostTrials is how many doubtful trials in a row must find a difference for it to count.
const mostTrials = 4

// inBatches calls work with a few keys at a time, and with fewer while their rows are too large.
func inBatches(keys []schema.Key, work func([]schema.Key) error) error {
	for size := batchKeys; len(keys) > 0; {
		batch := keys[:min(size, len(keys))]
		switch err := work(batch); {
		case errors.Is(err, errTooLarge):
			size = max(1, len(batch)/4)
		case err != nil:
			return err
		default:
			keys, size = keys[len(batch):], min(batchKeys, 2*size)
		}
	}
	return nil
}

// settle gives each key a verdict, repairs it if asked to, and tells the journal and then report.
func (c *check) settle(ctx context.Context, v *view, keys []schema.Key, report func(*Difference) error) error {
	return inBatches(keys, func(batch []schema.Key) error {
		found, err := c.judge(ctx, v, batch)
		if err != nil {
			return err
		}
		wrong := keysOf(found)
		repaired := 0
		if c.repair && len(wrong) > 0 {
			left, err := c.mend(ctx, v, wrong, found)
			if err != nil {
				return err
			}
			repaired, wrong = len(wrong)-len(left), left
		}
		var right []schema.Key
		if v.full && c.Engine != nil {
			right = batch
		} else if v.full {
			right = slices.DeleteFunc(slices.Clone(batch), func(key schema.Key) bool { return c.Backlog.holds(v.Table, key) })
		}
		if err := c.Journal.judged(v.Table, right, wrong, repaired); err != nil {
			return err
		}
		for _, d := range found {
			if err := report(d); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *check) judge(ctx context.Context, v *view, keys []schema.Key) ([]*Difference, error) {
	for trials := 1; ; trials++ {
		var t *trial
		err := c.inTurn(ctx, func(stream turn) error {
			t = c.newTrial(v, keys)
			return t.hold(ctx, stream)
		})
		if err != nil {
			return nil, err
		}
		found, err := t.differences()
		if len(found) == 0 || !t.doubtful || trials == mostTrials {
			return found, err
		}
		keys = keysOf(found)
	}
}

// mend repairs rows and tries them again. It marks the differences that are gone, and returns the
// keys that still differ.
func (c *check) mend(ctx context.Context, v *view, keys []schema.Key, found []*Difference) ([]schema.Key, error) {
	if err := c.withEngine(ctx, func(t *engine.Turn) error { return t.Repair(v.Table, keys) }); err != nil {
		return nil, err
	}
	var left []schema.Key
	err := inBatches(keys, func(batch []schema.Key) error {
		again, err := c.judge(ctx, v, batch)
		left = append(left, keysOf(again)...)
		return err
	})
	still := setOf(left)
	for _, d := range found {
		d.Repaired = !still[string(d.key)]
	}
	return left, err
}

// keysOf returns the keys that really differ, once each. A key's differences lie together.
func keysOf(found []*Difference) []schema.Key {
	var keys []schema.Key
	for _, d := range found {
		if d.Kind != behind {
			keys = append(keys, d.key)
		}
	}
	return slices.CompactFunc(keys, slices.Equal)
}

func setOf(keys []schema.Key) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[string(key)] = true
	}
	return set
}
