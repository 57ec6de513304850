package e2e

import (
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/proxy"
	"github.com/binsync/binsync/e2e/rig"
)

func TestBrokenConnectionsHeal(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(source, target *proxy.Proxy){
		"source cut":        func(source, _ *proxy.Proxy) { source.Cut() },
		"source half-open":  func(source, _ *proxy.Proxy) { source.HalfOpen() },
		"target cut":        func(_, target *proxy.Proxy) { target.Cut() },
		"target half-open":  func(_, target *proxy.Proxy) { target.HalfOpen() },
		"commit unanswered": func(_, target *proxy.Proxy) { target.CutOn("COMMIT") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := sbtestJob(t, rig.Options{}, 500)
			j.Tuning["timeout"] = "2s"
			source, target := j.Source.Proxy(), j.Targets[1].Proxy()
			load := j.Source.Write(rig.SbtestMix(500, "t"), 1)
			j.Start()
			j.Wait()
			before := j.Status().Retries
			fault(source, target)
			j.Until("the fault to be noticed", func(s rig.Status) bool { return s.Retries > before })
			load.Stop()
			settle(j)
		})
	}
}

func TestSilentSourceIsNotShownAsCaughtUp(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 10)
	j.Tuning["timeout"] = "2s"
	link := j.Source.Proxy()
	j.Start()
	j.Wait()

	link.Stall()
	j.Source.Exec("UPDATE t SET k = k + 1")
	waiter := j.Spawn("wait")
	j.Until("the silence to be noticed", func(s rig.Status) bool { return !s.Sources[0].Connected })
	if lag := j.Status().Sources[0].LagSeconds; lag != nil && *lag < 1 {
		t.Errorf("a lag of %v s with the source silent", *lag)
	}
	if !waiter.Running() && waiter.ExitCode() == 0 {
		t.Error("wait succeeded with the source silent")
	}
	link.Heal()
	settle(j)
}

func TestStallLongerThanTheSourceWaits(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{Source: rig.Private(t, "", false, "--net-write-timeout=1")}, 1000)
	j.Tuning["memory"] = "1MiB"
	j.Start()
	j.Wait()

	hold := j.Hold("window-folded")
	for range 50 { // 20 MB, which is more than the sockets hold
		j.Source.Exec("UPDATE t SET k = k + 1, c = SHA2(c, 384)")
	}
	time.Sleep(3 * time.Second) // the stall
	hold.Release()
	settle(j)
}

func TestTargetDownHeals(t *testing.T) {
	t.Parallel()
	target := rig.Private(t, "", true)
	j := sbtestJob(t, rig.Options{Targets: append(only(rig.Private(t, "", true)), target)}, 1000)
	load := j.Source.Write(rig.SbtestMix(1000, "t"), 1)
	daemon := j.Start()
	j.Wait()

	target.Kill()
	j.Until("the error to show", func(s rig.Status) bool { return s.LastError != "" })
	time.Sleep(rig.Scaled(time.Second, time.Minute)) // the outage
	j.Targets[1].Restart()
	back := time.Now()
	j.Wait()
	t.Logf("caught up %s after the target came back, with %d transactions written in all", time.Since(back), load.Commits())

	j.Targets[1].Restart() // a clean one
	load.Await(20)
	load.Stop()
	settle(j)
	daemon.Terminate()
}
