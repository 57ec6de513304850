package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

// scenario is one file of testdata/scenarios.
type scenario struct {
	About    string   // what could go wrong
	Servers  []string // the versions that source and target may have; empty is all
	Upgrades *bool    // false leaves out pairs of two versions
	Matrix   bool     // run on every version, not only on the default server
	Paths    []string // see TestScenarios; empty is copy and stream

	Shards   int               // 2 if unset
	Tables   string            // the config's list of tables; by default t, by id modulo the shards
	Tuning   map[string]string // the config's tuning
	Settings string            // more top-level config

	Schema  string   // SQL for the source, before the start
	Target  string   // SQL for each target, before the start
	Rows    string   // SQL for the source: before the start on the copy path, after it on the stream path
	Changes []string // SQL for the source; binsync catches up after each

	Compare map[string]rig.Place // checked each time that binsync has caught up; by default t, as in Tables
	Expect  []expectation        // checked at the end, after a halt too
	Halt    []string             // binsync must stop, with each of these in its message
	Exit    int                  // the exit code of that stop; 3 if unset
}

type expectation struct {
	Query string
	On    string   // one target; by default the rows of all
	Rows  []string // in any order, with values joined by "|"
}

// TestScenarios takes each scenario along its paths:
//
//	copy     The rows are copied, and binsync restarts for each change. GTIDs are on.
//	stream   Rows and changes reach a running daemon through the binlog. GTIDs are off.
//	replay   The rows are copied. The changes are applied twice, because a crash loses their checkpoint.
//	chunk-N  The changes happen after the copy has read its Nth chunk and before it writes it.
func TestScenarios(t *testing.T) {
	t.Parallel()
	const root = "testdata/scenarios/"
	files, _ := filepath.Glob(root + "*/*.yaml")
	if len(files) == 0 {
		t.Fatal("no scenarios in " + root)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(file, root), ".yaml"), func(t *testing.T) {
			t.Parallel()
			s := loadScenario(t, file)
			for _, pair := range s.pairs(t) {
				for _, path := range s.Paths {
					pair.NoGTID = path == "stream"
					t.Run(path+"/"+pair.String(), func(t *testing.T) { s.run(t, pair, path) })
				}
			}
		})
	}
}

func loadScenario(t *testing.T, path string) *scenario {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s := &scenario{Paths: []string{"copy", "stream"}}
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(s); err != nil {
		t.Fatal(err)
	}
	if s.Tables == "" {
		s.Tables = "- {name: t, shard: {column: id, function: mod}}"
		if s.Compare == nil {
			s.Compare = map[string]rig.Place{"t": rig.Mod("id")}
		}
	}
	if len(s.Compare)+len(s.Expect)+len(s.Halt) == 0 {
		t.Fatal("the scenario asserts nothing: give it compare, expect or halt")
	}
	return s
}

// pairs are the servers to run on. A matrix run repeats only what depends on the version, unless it is a full one.
func (s *scenario) pairs(t *testing.T) []rig.Pair {
	t.Helper()
	allowed := func(version string) bool {
		return len(s.Servers) == 0 || slices.Contains(s.Servers, dbtest.Binary(t, version).Version)
	}
	pairs := slices.DeleteFunc(rig.Pairs(), func(p rig.Pair) bool {
		return !allowed(p.Source) || !allowed(p.Target) || (p.Source != p.Target && s.Upgrades != nil && !*s.Upgrades)
	})
	if len(rig.Pairs()) > 1 && !s.Matrix && len(s.Servers) == 0 && !rig.Full() {
		return nil
	}
	return pairs
}

func (s *scenario) run(t *testing.T, pair rig.Pair, path string) {
	j := rig.New(t, rig.Options{Pair: pair, Shards: s.Shards})
	j.Tables, j.Settings = s.Tables, s.Settings
	maps.Copy(j.Tuning, s.Tuning)
	j.Source.Exec(s.Schema)
	if s.Target != "" {
		for _, target := range j.Targets {
			target.Create()
			target.Exec(s.Target)
		}
	}

	last, daemon := s.take(t, j, path)
	if len(s.Halt) == 0 {
		last.Expect(0)
	} else {
		last.Expect(cmp.Or(s.Exit, 3), s.Halt...)
		if daemon != nil {
			daemon.Kill()
		}
		// A restart meets the same cause, so the checkpoint did not pass it.
		j.Run("run", "--once").Expect(cmp.Or(s.Exit, 3), s.Halt...)
	}
	for _, e := range s.Expect {
		e.check(t, j)
	}
}

func (e expectation) check(t *testing.T, j *rig.Job) {
	t.Helper()
	var got []string
	for _, target := range j.Targets {
		if e.On == "" || e.On == target.Name {
			got = append(got, target.Rows(e.Query)...)
		}
	}
	slices.Sort(got)
	if want := slices.Sorted(slices.Values(e.Rows)); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", e.Query, got, want)
	}
}
