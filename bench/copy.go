package main

import (
	"fmt"
	"time"
)

// race times the floor and binsync in turn. after is called while binsync's copy is still there.
func (l *lab) race(d dataset, load bool, r *results, after func(*job)) {
	l.load(d)
	l.exec(l.target.DB(), fmt.Sprint("SET GLOBAL local_infile = ", load))
	defer l.exec(l.target.DB(), "SET GLOBAL local_infile = ON")
	via, stop := l.delayed(d.delay)
	defer stop()
	db := l.openTarget(via, d.tls)
	defer func() { _ = db.Close() }()
	f := l.prepareFloor(d, shardNames("floor", d.shards), load)
	defer f.discard()
	for run := range *runs {
		l.settle()
		r.add("floor", f.run(l, db))
		if run == 0 {
			l.compare(d, f.databases)
		}
		l.drop(f.databases)

		l.settle()
		j := l.newJob(d, via)
		r.add("binsync", j.command("run", "--once").finish())
		l.compare(d, j.databases)
		if after != nil {
			after(j)
		}
		l.drop(j.databases)
	}
}

func benchCopy(l *lab) {
	d := baseline(*tableRows, 1)
	one, verify := &results{title: "Copy to 1 target"}, &results{title: "Full verify"}
	verifyAs := func(name string) func(*job) {
		return func(j *job) {
			l.settle()
			verify.add(name, j.command("verify").finish())
		}
	}
	l.race(d, true, one, func(j *job) {
		verifyAs("binsync")(j)
		l.drop(j.databases)
		l.copyWithPeers(d, one, verify)
	})
	one.print("floor")

	four := &results{title: "Copy to 4 shards"}
	l.race(baseline(*tableRows, 4), true, four, verifyAs("binsync, 4 shards"))
	four.print("floor")

	inserts := &results{title: "Copy to 1 target with local_infile off"}
	l.race(d, false, inserts, nil)
	inserts.print("floor")
	verify.print("binsync")
}

func (l *lab) copyWithPeers(d dataset, copying, verify *results) {
	databases := shardNames("peer", 1)
	done := func(p *process) {
		p.kill()
		l.compare(d, databases)
		l.drop(databases)
	}
	if *spiritPath != "" {
		l.settle()
		p := l.startSpirit(databases[0])
		copied := p.says(spiritCopied)
		copying.add("Spirit, deferred indexes", copied)
		checked := p.says(spiritChecksummed)
		verify.add("Spirit's checksum pass", measure{checked.wall - copied.wall, max(time.Nanosecond, checked.cpu-copied.cpu), checked.peak})
		done(p)
	}
	if *ghostferryPath != "" && len(copying.runs["Ghostferry"]) < *slowRuns {
		l.settle()
		p := l.startGhostferry(databases[0])
		copying.add("Ghostferry", p.says(ghostferryCopied))
		done(p)
	}
}

func benchTenfold(l *lab) {
	r := &results{title: "Copy of ten times the rows"}
	l.race(baseline(10**tableRows, 1), true, r, nil)
	r.print("floor")
}
