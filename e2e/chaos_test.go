package e2e

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/proxy"
	"github.com/binsync/binsync/e2e/rig"
)

// chaos is a job under load, with a proxy before each of its private servers.
type chaos struct {
	*rig.Job
	t      *testing.T
	random *rand.Rand
	load   *rig.Workload
	daemon *rig.Process
	links  map[*rig.DB]*proxy.Proxy
}

// TestChaos injects random faults, and then compares with no repair. CHAOS_SEED chooses the faults and the
// workload, and whether the source has GTIDs (an odd seed) or not.
func TestChaos(t *testing.T) {
	t.Parallel()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("CHAOS_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatal("CHAOS_SEED: ", err)
	}
	faults, rows := rig.Scaled(12, 200), rig.Scaled(1000, 10_000)
	j := familyJob(t, rig.Options{
		Shards: 4, Source: rig.Private(t, "", seed%2 == 1),
		Targets: append(only(rig.Private(t, "", true, "--local-infile=ON")), rig.Private(t, "", false)),
	}, rows)
	j.Source.Sbtest("everywhere", rows/10)
	j.Tables += "\n- {name: everywhere, global: true}"
	maps.Copy(j.Tuning, map[string]string{"chunk_rows": "50", "round": "50ms", "timeout": "2s", "memory": "4MiB"})
	j.Settings = "throttle: {rows_per_second: 200}" // so that many faults land in the copy

	c := &chaos{Job: j, t: t, random: rand.New(rand.NewPCG(seed, 0)), links: map[*rig.DB]*proxy.Proxy{}}
	for _, db := range c.databases() {
		c.links[db] = db.Proxy()
	}
	c.load = j.Source.Write(rig.SbtestMix(rows, "t", "t", "child", "everywhere"), seed, seed+1000)
	c.daemon = j.Launch()

	names, phases := slices.Sorted(maps.Keys(chaosFaults)), map[string]int{}
	for i := range faults {
		c.revive()
		name, db, phase := pick(c, names), pick(c, c.databases()), j.Status().Phase
		t.Logf("fault %d, while %s: %s (%s)", i+1, phase, name, db.Name)
		phases[phase]++
		chaosFaults[name](c, db)
		c.linger()
		c.links[db].Heal()
	}
	c.load.Stop()
	c.revive()
	j.Wait()
	differing := 0
	for table, place := range map[string]rig.Place{"t": rig.Mod("k"), "child": withParent, "everywhere": rig.Global} {
		_, differences := j.Diff(table, place)
		for _, difference := range differences {
			t.Errorf("%s: %s", table, difference)
		}
		differing += len(differences)
	}
	t.Logf("seed %d: %d faults %v, %d transactions, %d differing rows", seed, faults, phases, c.load.Commits(), differing)
}

var chaosFaults = map[string]func(*chaos, *rig.DB){
	"kill the daemon":       func(c *chaos, _ *rig.DB) { c.daemon.Kill() },
	"stop the daemon":       func(c *chaos, _ *rig.DB) { c.daemon.Terminate() },
	"cut":                   func(c *chaos, db *rig.DB) { c.links[db].Cut() },
	"cut inside a read":     func(c *chaos, db *rig.DB) { c.links[db].CutAfter(1 + c.random.IntN(3000)) },
	"cut at a commit":       func(c *chaos, db *rig.DB) { c.links[db].CutOn("COMMIT") },
	"half-open":             func(c *chaos, db *rig.DB) { c.links[db].HalfOpen() },
	"stall":                 func(c *chaos, db *rig.DB) { c.links[db].Stall() },
	"delay":                 func(c *chaos, db *rig.DB) { c.links[db].Delay(20 * time.Millisecond) },
	"unreachable":           func(c *chaos, db *rig.DB) { c.links[db].Down() },
	"kill connections":      func(_ *chaos, db *rig.DB) { db.KillConnections("TRUE") },
	"crash the server":      func(_ *chaos, db *rig.DB) { db.Server.Kill(); db.Restart() },
	"restart the server":    func(_ *chaos, db *rig.DB) { db.Restart() },
	"rotate the binlog":     func(c *chaos, _ *rig.DB) { c.Source.Exec("FLUSH BINARY LOGS") },
	"kill at a pause point": func(c *chaos, _ *rig.DB) { c.Hold(pick(c, streamPoints)).Crash() },
	"freeze the daemon": func(c *chaos, _ *rig.DB) {
		c.daemon.Signal(syscall.SIGSTOP)
		c.linger()
		c.daemon.Signal(syscall.SIGCONT)
	},
	"read-only target": func(c *chaos, _ *rig.DB) {
		target := pick(c, c.Targets)
		target.Admin("SET GLOBAL read_only = ON")
		c.linger()
		target.Admin("SET GLOBAL read_only = OFF")
	},
	"pause": func(c *chaos, _ *rig.DB) {
		c.Must("pause")
		c.linger()
		c.Must("resume")
	},
}

func pick[T any](c *chaos, from []T) T { return from[c.random.IntN(len(from))] }

func (c *chaos) databases() []*rig.DB { return slices.Concat(c.Sources, c.Targets) }

// linger lets a fault last for a few of the workload's transactions.
func (c *chaos) linger() { c.load.Await(5 + c.random.IntN(40)) }

// revive restarts a daemon that was stopped, as a service manager would, and usually lets it get back to work,
// so that most faults hit a working daemon and some hit one that is still recovering.
func (c *chaos) revive() {
	if !c.daemon.Running() {
		if code := c.daemon.ExitCode(); code > 1 {
			c.t.Fatalf("the daemon gave up: %s", c.daemon)
		}
		c.daemon = c.Launch()
	}
	if !c.Up() {
		c.revive()
		return
	}
	hasty := c.random.IntN(4) == 0
	c.Until("the daemon to work", func(s rig.Status) bool {
		if s.Halt != nil {
			c.t.Fatalf("the daemon halted: %+v", s.Halt)
		}
		return hasty || !c.daemon.Running() || (s.LastError == "" && s.Sources[0].Connected)
	})
}
