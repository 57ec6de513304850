package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/reaper"
)

const sourceDB = "bench"

// lab is a source and a target server. The target has default durability and its binlog on.
type lab struct {
	ctx            context.Context //nolint:containedctx // the whole program has one
	source, target *localdb.Server
	dir            string
	scratch        *reaper.Reaper
	loaded         string // the dataset in sourceDB, if it is unchanged
}

func newLab(ctx context.Context) *lab {
	l := &lab{ctx: ctx, dir: must(os.MkdirTemp("", "binsync-bench-"))}
	l.scratch = must(reaper.New(l.dir))
	binary := must(localdb.Find(ctx, "8.4"))
	flags := []string{
		"--innodb-buffer-pool-size=3G", "--innodb-redo-log-capacity=2G", "--innodb-use-native-aio=ON", "--secure-file-priv=" + l.dir,
		"--net-write-timeout=3600", // peers are frozen while a backlog builds up
	}
	l.source = must(localdb.Start(ctx, localdb.Options{Binary: binary, GTID: true, Flags: flags}))
	l.target = must(localdb.Start(ctx, localdb.Options{Binary: binary, GTID: true, Durable: true, Flags: append(flags, "--local-infile=ON")}))
	return l
}

func (l *lab) close() {
	l.source.Stop()
	l.target.Stop()
	check(l.scratch.Close())
}

// exec runs statements in order on one connection.
func (l *lab) exec(db *sql.DB, statements ...string) {
	conn := must(db.Conn(l.ctx))
	defer func() { _ = conn.Close() }()
	for _, statement := range statements {
		if _, err := conn.ExecContext(l.ctx, statement); err != nil {
			check(fmt.Errorf("%.200s: %w", statement, err))
		}
	}
}

func scalar[T any](l *lab, db *sql.DB, query string) (value T) {
	check(db.QueryRowContext(l.ctx, query).Scan(&value))
	return value
}

func (l *lab) status(server *localdb.Server, name string) int64 {
	return scalar[int64](l, server.DB(), "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = '"+name+"'")
}

// settle lets both servers write out what earlier work left, so that no run pays for another.
func (l *lab) settle() {
	together([]*localdb.Server{l.source, l.target}, func(server *localdb.Server) {
		l.exec(server.DB(), "SET GLOBAL innodb_max_dirty_pages_pct_lwm=0, GLOBAL innodb_max_dirty_pages_pct=0")
		for deadline := time.Now().Add(time.Minute); l.status(server, "Innodb_buffer_pool_pages_dirty") > 500 && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		l.exec(server.DB(), "SET GLOBAL innodb_max_dirty_pages_pct=DEFAULT, GLOBAL innodb_max_dirty_pages_pct_lwm=DEFAULT")
	})
}

// shardNames returns the target databases of one contender.
func shardNames(contender string, shards int) []string {
	names := make([]string, shards)
	for i := range names {
		names[i] = fmt.Sprintf("%s_%d", contender, i)
	}
	return names
}

func (l *lab) drop(databases []string) {
	for _, database := range databases {
		l.exec(l.target.DB(), "DROP DATABASE IF EXISTS "+database)
	}
	l.exec(l.target.DB(), "FLUSH BINARY LOGS", "PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
}

func together[T any](items []T, work func(T)) {
	var group sync.WaitGroup
	for _, item := range items {
		group.Go(func() { work(item) })
	}
	group.Wait()
}

// inTwo runs work on the items over two goroutines.
func inTwo[T any](items []T, work func(T)) {
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	together([]int{0, 1}, func(int) {
		for item := range queue {
			work(item)
		}
	})
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
