package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/binsync/binsync/internal/localdb"
)

const (
	pauseRuns = 10
	// pauseRows keeps short the full verify that each cutover needs. The pause does not depend on it.
	pauseRows  = 20_000
	loadBefore = time.Second
)

// benchPause times the write pause of cutovers and rollbacks, as an application under load sees it.
func benchPause(l *lab) {
	d := baseline(pauseRows, 4)
	l.load(d)
	l.loaded = ""
	j, listen := l.newJob(d, l.direct()), must(localdb.FreeAddr(l.ctx))
	config := fmt.Appendf(must(os.ReadFile(j.config)), "listen: %s\ncutover: {ids: external, linger: 500ms}\n", listen)
	check(os.WriteFile(j.config, config, 0o600))
	daemon := j.command("run")
	j.command("wait").finish()
	l.settle()

	app := newApplication(l, j.databases)
	stop := app.start(listen)
	seen, reported := map[string][]time.Duration{}, map[string][]time.Duration{}
	began := time.Now()
	for range pauseRuns {
		for _, command := range []string{"cutover", "rollback"} {
			if command == "cutover" {
				j.command("verify").finish()
			}
			time.Sleep(loadBefore)
			app.longestGap.Store(0)
			p := j.command(command, "--yes", "--json")
			p.finish()
			for done := app.done.Load(); app.done.Load() == done; {
				time.Sleep(time.Millisecond)
			}
			var outcome struct {
				Pause float64 `json:"write_pause_ms"`
			}
			check(json.Unmarshal(must(os.ReadFile(p.output)), &outcome))
			gap, own := time.Duration(app.longestGap.Load()), time.Duration(outcome.Pause*float64(time.Millisecond))
			seen[command], reported[command] = append(seen[command], gap), append(reported[command], own)
			log.Printf("%s: no commit for %s; binsync reports %s", command, gap, own)
		}
	}
	stop()
	rate := float64(app.done.Load()) / time.Since(began).Seconds()
	j.command("wait").finish()
	l.compare(d, j.databases)
	daemon.Signal(syscall.SIGTERM)
	daemon.finish()
	l.drop(j.databases)

	fmt.Fprintf(os.Stdout, "\n| Write pause, 4 shards, %.0f transactions a second | Median of %d, ms | Longest, ms | Median that binsync reports, ms |\n|---|---|---|---|\n", rate, pauseRuns)
	for _, command := range []string{"cutover", "rollback"} {
		fmt.Fprintf(os.Stdout, "| %s | %d | %d | %d |\n", command, quantile(seen[command], 0.5).Milliseconds(),
			quantile(seen[command], 0.99).Milliseconds(), quantile(reported[command], 0.5).Milliseconds())
	}
}

// application runs the transaction of write at steadyRate, on the side that /v1/mode names.
type application struct {
	*lab
	shards          []string
	source, targets *sql.DB

	side                         atomic.Value
	done, lastCommit, longestGap atomic.Int64
}

func newApplication(l *lab, shards []string) *application {
	open := func(server *localdb.Server) *sql.DB {
		db := must(sql.Open("mysql", dsn(server, "")+"&multiStatements=true"))
		db.SetMaxIdleConns(writers)
		return db
	}
	a := &application{lab: l, shards: shards, source: open(l.source), targets: open(l.target)}
	a.side.Store("none")
	return a
}

func (a *application) start(listen string) (stop func()) {
	ctx, cancel := context.WithCancel(a.ctx)
	var running sync.WaitGroup
	running.Go(func() { a.follow(ctx, listen) })
	var next atomic.Int64
	began := time.Now()
	a.lastCommit.Store(began.UnixNano())
	for range writers {
		running.Go(func() {
			for ctx.Err() == nil {
				n := next.Add(1)
				time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / steadyRate)))
				for !a.transact(uint64(n)) && ctx.Err() == nil { //nolint:gosec // it counts from 1
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
		check(errors.Join(a.source.Close(), a.targets.Close()))
	}
}

func (a *application) follow(ctx context.Context, listen string) {
	var mode struct{ Mode, Write string }
	for {
		response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+listen+"/v1/mode?since="+mode.Mode, nil)))
		if err == nil {
			err = errors.Join(json.NewDecoder(response.Body).Decode(&mode), response.Body.Close())
		}
		if ctx.Err() != nil {
			return
		}
		check(err)
		a.side.Store(mode.Write)
	}
}

// transact stays on one shard, and reports whether it committed.
func (a *application) transact(n uint64) bool {
	random := rand.New(rand.NewPCG(0, n))
	shard := random.IntN(len(a.shards))
	db, database := a.source, sourceDB
	switch a.side.Load() {
	case "none":
		return false
	case "targets":
		db, database = a.targets, a.shards[shard]
	}
	conn := must(db.Conn(a.ctx))
	defer func() { _ = conn.Close() }()
	_, err := conn.ExecContext(a.ctx, "USE "+database+"; "+writeOnly(random, uniform, func() (table, id int) { //nolint:gosec // the benchmark's own names
		return 1 + random.IntN(2), (1+random.IntN(pauseRows/len(a.shards)-1))*len(a.shards) + shard
	}))
	if err != nil && (strings.Contains(err.Error(), "Deadlock") || strings.Contains(err.Error(), "doesn't exist")) {
		must(conn.ExecContext(a.ctx, "ROLLBACK"))
		return false
	}
	check(err)
	now := time.Now().UnixNano()
	gap := now - a.lastCommit.Swap(now)
	for longest := a.longestGap.Load(); gap > longest && !a.longestGap.CompareAndSwap(longest, gap); {
		longest = a.longestGap.Load()
	}
	a.done.Add(1)
	return true
}
