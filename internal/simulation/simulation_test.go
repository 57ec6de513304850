package simulation

import (
	"flag"
	"testing"
	"testing/synctest"
)

var (
	seeds     = flag.Uint64("seeds", 300, "schedules per scenario")
	firstSeed = flag.Uint64("first-seed", 0, "the first schedule's seed")
)

// inexact runs the schedules of a scenario and returns what went wrong, by seed.
func inexact(t *testing.T, s *scenario, f flaw) map[uint64]error {
	t.Helper()
	s.build(t)
	failures := map[uint64]error{}
	synctest.Test(t, func(*testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds && len(failures) < 3; seed++ {
			w := newWorld(s, seed, f)
			if err := w.run(); err != nil {
				t.Errorf("seed %d: %v", seed, err)
				return
			}
			if err := w.difference(); err != nil {
				failures[seed] = err
			}
		}
	})
	return failures
}

func TestEveryScheduleEndsExact(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for seed, err := range inexact(t, s, sound) {
				t.Errorf("seed %d: %v", seed, err)
			}
		})
	}
}

func TestBreakingTheRuleLosesRows(t *testing.T) {
	for name, f := range map[string]flaw{"a read behind the stream": readsBehindTheStream, "the stream between a read and its write": streamOvertakesChunk} {
		t.Run(name, func(t *testing.T) {
			if len(inexact(t, scenarios()[0], f)) == 0 {
				t.Error("every schedule ended exact, so the simulation cannot see this fault")
			}
		})
	}
}
