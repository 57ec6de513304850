package rig

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

// Pair chooses shared servers. The zero value is the default server, with GTIDs on the source.
type Pair struct {
	Source, Target string // versions, as for localdb.Find
	NoGTID         bool   // the source has default settings
}

func (p Pair) String() string {
	name := cmp.Or(p.Source, "default")
	if p.Target != p.Source {
		name += "-to-" + p.Target
	}
	if p.NoGTID {
		name += "-no-gtid"
	}
	return name
}

// Pairs has each version of BINSYNC_MATRIX on both sides, and the upgrades between them. GTIDs are on.
func Pairs() []Pair {
	versions := dbtest.Versions()
	var pairs []Pair
	for _, version := range versions {
		pairs = append(pairs, Pair{Source: version, Target: version})
	}
	for _, upgrade := range []Pair{{Source: "5.7", Target: "8.4"}, {Source: "8.0", Target: "9.6"}} {
		if slices.Contains(versions, upgrade.Source) && slices.Contains(versions, upgrade.Target) {
			pairs = append(pairs, upgrade)
		}
	}
	return pairs
}

// EachPair runs test in parallel subtests: for all Pairs, and for each MySQL version without GTIDs.
func EachPair(t *testing.T, test func(*testing.T, Pair)) {
	t.Helper()
	pairs := Pairs()
	for _, pair := range Pairs() {
		if pair.Source == pair.Target && dbtest.Binary(t, pair.Source).Version != localdb.MariaDB {
			pair.NoGTID = true
			pairs = append(pairs, pair)
		}
	}
	for _, pair := range pairs {
		t.Run(pair.String(), func(t *testing.T) {
			t.Parallel()
			test(t, pair)
		})
	}
}

// Private starts a server that the test may restart or reconfigure. A version of "" is the default server.
func Private(t testing.TB, version string, gtid bool, flags ...string) *localdb.Server {
	t.Helper()
	return dbtest.Private(t, localdb.Options{Binary: dbtest.Binary(t, version), GTID: gtid, Flags: flags})
}

func (p Pair) source(t testing.TB) *localdb.Server {
	t.Helper()
	if p.NoGTID {
		return shared(t, "source-no-gtid", p.Source, false)
	}
	return shared(t, "source", p.Source, true, "--default-time-zone=-05:00")
}

// targets differ, so that every test with two shards covers both ways of loading rows and a foreign time zone.
func (p Pair) targets(t testing.TB) []*localdb.Server {
	t.Helper()
	return []*localdb.Server{
		shared(t, "target-a", p.Target, true, "--local-infile=ON", "--default-time-zone=+09:00"),
		shared(t, "target-b", p.Target, false, "--local-infile=OFF"),
	}
}

// containers are the services of compose.yaml.
var containers = sync.OnceValue(func() map[string]*localdb.Server {
	attach := func(addr string) *localdb.Server {
		return localdb.Attach(addr, os.Getenv("BINSYNC_DOCKER_PASSWORD"), "8.4")
	}
	return map[string]*localdb.Server{
		"source": attach("127.0.0.1:33061"), "source-no-gtid": attach("127.0.0.1:33062"),
		"target-a": attach("127.0.0.1:33063"), "target-b": attach("127.0.0.1:33064"),
	}
})

func shared(t testing.TB, role, version string, gtid bool, flags ...string) *localdb.Server {
	t.Helper()
	if version == "" && os.Getenv("BINSYNC_DOCKER_PASSWORD") != "" {
		return containers()[role]
	}
	return dbtest.Named(t, role, localdb.Options{Binary: dbtest.Binary(t, version), GTID: gtid, Flags: flags})
}
