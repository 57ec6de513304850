package main

import (
	"fmt"
	"log"
	"os"
	"syscall"
	"time"
)

const (
	steadyRate    = 1000
	steadySeconds = 15
	idleTime      = 10 * time.Second
)

// benchLatency times probe commits from their acknowledgement to a read on the target, under load.
func benchLatency(l *lab) {
	d := baseline(*tableRows, 4)
	l.load(d)
	l.exec(l.source.DB(), "CREATE TABLE "+sourceDB+".probe (id INT PRIMARY KEY)")
	d.tables = append(d.tables, table{name: "probe", shardBy: "id", rule: byID})
	j := l.newJob(d, l.direct())
	daemon := j.command("run")
	j.command("wait").finish()
	l.settle()

	before := daemon.cpu()
	time.Sleep(idleTime)
	idle := daemon.cpu() - before

	var medians, p99s []time.Duration
	slowest := float64(steadyRate)
	for run := range *runs {
		delays, rate := j.probe(daemon, run)
		medians, p99s, slowest = append(medians, quantile(delays, 0.5)), append(p99s, quantile(delays, 0.99)), min(slowest, rate)
		log.Printf("latency: %d probes, p99 %s", len(delays), p99s[run])
	}
	j.command("wait").finish()
	l.compare(d, j.databases)
	daemon.Signal(syscall.SIGTERM)
	daemon.finish()
	l.drop(j.databases)
	fmt.Fprintf(os.Stdout, "\nCommit to visible on 4 shards, at %.0f transactions a second: median %s, p99 %s\nIdle: %.1f%% of a core\n",
		slowest, quantile(medians, 0.5).Round(100*time.Microsecond), quantile(p99s, 0.5).Round(100*time.Microsecond),
		100*float64(idle)/float64(idleTime))
}

// probe commits single rows for as long as one run of the load lasts.
func (j *job) probe(daemon *process, run int) (delays []time.Duration, perSecond float64) {
	rate := make(chan float64, 1)
	go func() {
		_, reached := j.write(uniform, steadyRate*steadySeconds, steadyRate, uint64(run))
		rate <- reached
	}()
	for id := run * 1_000_000; len(rate) == 0; id++ {
		j.exec(j.source.DB(), fmt.Sprintf("INSERT INTO %s.probe VALUES (%d)", sourceDB, id))
		delays = append(delays, timed(func() {
			for !scalar[bool](j.lab, j.target.DB(), fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s.probe WHERE id = %d)", j.databases[id%len(j.databases)], id)) {
				daemon.expectRunning()
				time.Sleep(time.Millisecond)
			}
		}))
		time.Sleep(7 * time.Millisecond)
	}
	return delays, <-rate
}
