package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// take runs the scenario along one path. It returns the last attempt to catch up, and the daemon if there is one.
func (s *scenario) take(t *testing.T, j *rig.Job, path string) (last, daemon *rig.Process) {
	once := func() *rig.Process { return j.Run("run", "--once") }
	wait := func() *rig.Process {
		if !j.Up() {
			return daemon
		}
		return j.Run("wait")
	}
	steps := append([]string{s.Rows}, s.Changes...)
	switch path {
	case "copy":
		return s.follow(t, j, steps, once), nil
	case "stream":
		daemon = j.Launch()
		return s.follow(t, j, append([]string{""}, steps...), wait), daemon
	case "replay":
		s.follow(t, j, steps[:1], once).Expect(0)
		s.change(j)
		folded := j.Hold("window-folded")
		j.Launch()
		folded.Reached().Advance("before-checkpoint").Crash()
		return s.follow(t, j, []string{""}, once), nil
	}

	var chunk int
	if _, err := fmt.Sscanf(path, "chunk-%d", &chunk); err != nil {
		t.Fatalf("unknown path %q", path)
	}
	j.Source.Exec(s.Rows)
	daemon, read := j.StartUntilChunk(chunk)
	s.change(j)
	read.Release()
	return s.follow(t, j, []string{""}, wait), daemon
}

func (s *scenario) change(j *rig.Job) {
	for _, change := range s.Changes {
		j.Source.Exec(change)
	}
}

// follow runs the steps until binsync fails to catch up, and returns its last attempt.
func (s *scenario) follow(t *testing.T, j *rig.Job, steps []string, catchUp func() *rig.Process) (last *rig.Process) {
	for i, step := range steps {
		if step != "" {
			j.Source.Exec(step)
		}
		if last = catchUp(); last.ExitCode() != 0 {
			break
		}
		for table, place := range s.Compare {
			// A step may create or drop a table, but the last one leaves all that are compared.
			if i == len(steps)-1 || slices.Contains(j.Source.Tables(), table) {
				j.Same(table, place)
			}
		}
		if t.Failed() {
			t.Fatalf("after %q", step)
		}
	}
	return last
}
