package main

import (
	"fmt"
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

	rate := make(chan float64, 1)
	go func() {
		_, reached := l.write(uniform, steadyRate*steadySeconds, steadyRate, 0)
		rate <- reached
	}()
	var delays []time.Duration
	for id := 0; len(rate) == 0; id++ {
		l.exec(l.source.DB(), fmt.Sprintf("INSERT INTO %s.probe VALUES (%d)", sourceDB, id))
		delays = append(delays, timed(func() {
			for !scalar[bool](l, l.target.DB(), fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s.probe WHERE id = %d)", j.databases[id%d.shards], id)) {
				daemon.expectRunning()
				time.Sleep(time.Millisecond)
			}
		}))
		time.Sleep(7 * time.Millisecond)
	}
	j.command("wait").finish()
	l.compare(d, j.databases)
	daemon.Signal(syscall.SIGTERM)
	daemon.finish()
	l.drop(j.databases)
	fmt.Fprintf(os.Stdout, "\nCommit to visible on 4 shards, at %.0f transactions a second, %d probes: median %s, p99 %s\nIdle: %.1f%% of a core\n",
		<-rate, len(delays), quantile(delays, 0.5).Round(100*time.Microsecond), quantile(delays, 0.99).Round(100*time.Microsecond),
		100*float64(idle)/float64(idleTime))
}
