package throttle

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/binsync/binsync/pkg/config"
)

func TestTheSlowerLimitDecidesForAllWorkers(t *testing.T) {
	for limits, want := range map[config.Throttle]time.Duration{
		{}:                    0,
		{RowsPerSecond: 1000}: 20 * time.Second,
		{RowsPerSecond: 1000, BytesPerSecond: 1_000_000}: 20 * time.Second,
		{RowsPerSecond: 1000, BytesPerSecond: 100_000}:   40 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			throttle, start := New(&config.Config{Throttle: limits}), time.Now()
			var workers sync.WaitGroup
			for range 4 {
				workers.Go(func() { _ = throttle.Wait(t.Context(), 5000, 1_000_000) })
			}
			workers.Wait()
			if took := time.Since(start); (took - want).Abs() > time.Second {
				t.Errorf("%+v: took %s, want %s", limits, took, want)
			}
		})
	}
}

func TestAChangeReachesThoseWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, start := New(&config.Config{Throttle: config.Throttle{RowsPerSecond: 10}}), time.Now()
		time.AfterFunc(time.Second+time.Millisecond, func() {
			if reason := throttle.Reason(); reason != "the limit of 10 rows a second" {
				t.Errorf("the reason is %q", reason)
			}
			throttle.Set(config.Throttle{})
		})
		if err := throttle.Wait(t.Context(), 1e6, 0); err != nil || time.Since(start) > 2*time.Second || throttle.Reason() != "" {
			t.Errorf("after %s: %v, reason %q", time.Since(start), err, throttle.Reason())
		}
	})
}

func TestAnInterruptedWaitIsStillOwed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, start := New(&config.Config{Throttle: config.Throttle{RowsPerSecond: 100}}), time.Now()
		round, end := context.WithTimeout(t.Context(), time.Second)
		defer end()
		if err := throttle.Wait(round, 1000, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if err := throttle.Wait(t.Context(), 0, 0); err != nil || time.Since(start) < 9*time.Second {
			t.Errorf("1,000 rows were paid for in %s: %v", time.Since(start), err)
		}
	})
}
