package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// follower is a contender that holds a copy and stands still until it is told to catch up.
type follower struct {
	name     string
	database string
	catchUp  func(touched) measure
	// slow ones sit out the backlog of hot rows.
	slow  bool
	close func()
}

// benchCatchUp builds each backlog once, with every contender stopped, then lets each apply it.
func benchCatchUp(l *lab) {
	d := baseline(*tableRows, 1)
	l.load(d)
	followers := l.followers(d)
	for _, backlog := range []struct {
		title string
		pick  keys
	}{{"Catch-up, uniform keys", uniform}, {"Catch-up, hot rows", special}} {
		r := &results{title: backlog.title}
		for run := range *runs {
			changed, _ := l.write(backlog.pick, *transactions, 0, uint64(run))
			for _, f := range followers {
				l.warm(d, f.database)
				l.settle()
				r.add(f.name, f.catchUp(changed))
				l.compare(d, []string{f.database})
			}
			followers = slices.DeleteFunc(followers, func(f follower) bool {
				done := f.slow && run+1 == min(*slowRuns, *runs)
				if done {
					l.dismiss(f)
				}
				return done
			})
		}
		r.print("floor")
	}
	for _, f := range followers {
		l.dismiss(f)
	}
}

func (l *lab) dismiss(f follower) {
	if f.close != nil {
		f.close()
	}
	l.drop([]string{f.database})
}

// warm brings a copy's rows and index into the buffer pool, which the other copies compete for.
func (l *lab) warm(d dataset, database string) {
	inTwo(d.tables, func(t table) {
		l.exec(l.target.DB(), "SELECT MAX(c) FROM "+database+"."+t.name, "SELECT SUM(k) FROM "+database+"."+t.name)
	})
}

func (l *lab) followers(d dataset) []follower {
	copyTo := func(database string) string {
		f := l.prepareFloor(d, []string{database}, true)
		defer f.discard()
		f.run(l, l.target.DB())
		return database
	}
	j := l.newJob(d, l.direct())
	j.command("run", "--once").finish()
	all := []follower{
		{name: "floor", database: copyTo("floor_0"), catchUp: l.applyReady},
		{name: "binsync", database: j.databases[0], catchUp: func(touched) measure { return j.command("run", "--once").finish() }},
	}
	if *spiritPath != "" {
		p := l.startSpirit("spirit_0")
		p.says(spiritChecksummed)
		all = append(all, l.frozen("Spirit", "spirit_0", p, false))
	}
	if *ghostferryPath != "" {
		p := l.startGhostferry("ghostferry_0")
		p.says(ghostferryCopied)
		all = append(all, l.frozen("Ghostferry", "ghostferry_0", p, true))
	}
	if *withReplica {
		l.replicate(copyTo("replica_0"))
		all = append(all, follower{
			name: "MySQL's own replica", database: "replica_0", slow: true,
			close: func() { l.exec(l.target.DB(), "RESET REPLICA ALL") },
			catchUp: func(touched) measure {
				defer l.exec(l.target.DB(), "STOP REPLICA")
				return measure{wall: l.untilQuiet(func() { l.exec(l.target.DB(), "START REPLICA") })}
			},
		})
	}
	return all
}

// applyReady upserts the changed rows from ready statements, sorted, one connection per table.
func (l *lab) applyReady(changed touched) measure {
	var jobs [2][]string
	for table := range changed {
		var ids []string
		for id := range changed[table] {
			if changed[table][id].Load() {
				ids = append(ids, strconv.Itoa(id))
			}
		}
		for batch := range slices.Chunk(ids, rowsPerStatement) {
			jobs[table] = append(jobs[table], l.sbtestStatements(
				fmt.Sprintf("SELECT * FROM %s.sbtest%d WHERE id IN (%s) ORDER BY id", sourceDB, table+1, strings.Join(batch, ",")),
				fmt.Sprintf("INSERT INTO floor_0.sbtest%d VALUES ", table+1), " ON DUPLICATE KEY UPDATE k=VALUES(k), c=VALUES(c), pad=VALUES(pad)")...)
		}
	}
	return measure{wall: timed(func() { inTwo(jobs[:], func(job []string) { l.exec(l.target.DB(), job...) }) })}
}

// frozen stops a peer's process between backlogs, which spares it the start-up that binsync pays.
func (l *lab) frozen(name, database string, p *process, slow bool) follower {
	p.Signal(syscall.SIGSTOP)
	return follower{name: name, database: database, slow: slow, close: p.kill, catchUp: func(touched) measure {
		defer p.Signal(syscall.SIGSTOP)
		before := p.cpu()
		wall := l.untilQuiet(func() { p.Signal(syscall.SIGCONT) })
		p.expectRunning()
		return measure{wall, p.cpu() - before, p.peak()}
	}}
}

// untilQuiet returns the time from start to the target's last sizeable commit, which it knows once
// some seconds have passed without another.
func (l *lab) untilQuiet(start func()) time.Duration {
	const quiet, sizeable = 4 * time.Second, 8 << 10
	logged := func() int64 {
		var file, skipped string
		var offset int64
		check(l.target.DB().QueryRowContext(l.ctx, "SHOW BINARY LOG STATUS").Scan(&file, &offset, &skipped, &skipped, &skipped))
		return int64(must(strconv.Atoi(file[strings.LastIndexByte(file, '.')+1:])))<<40 + offset
	}
	size, began := logged(), time.Now()
	start()
	last := began
	for ; last.Equal(began) && time.Since(began) < time.Minute || time.Since(last) < quiet; time.Sleep(20 * time.Millisecond) {
		if now := logged(); now > size+sizeable {
			size, last = now, time.Now()
		}
	}
	return last.Sub(began)
}
