package applier

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// each runs work on the items, up to limit at a time, and returns the first error. After one, it
// starts no more but lets the running ones end.
func each[T any](items []T, limit int, work func(T) error) error {
	if len(items) == 1 {
		return work(items[0])
	}
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(max(1, limit))
	for _, item := range items {
		group.Go(func() error {
			if failed.Load() {
				return nil
			}
			err := work(item)
			if err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	return group.Wait()
}
