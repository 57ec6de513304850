package web

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// shardsMaxAge keeps any number of open pages from becoming load on the targets.
const shardsMaxAge = 10 * time.Second

// shard is a target's own estimate of the rows in this job's tables; nil if it does not answer.
type shard struct {
	Name string `json:"name"`
	Rows *int64 `json:"rows"`
}

type shards struct {
	cfg    *config.Config
	mu     sync.Mutex
	cached []shard
	readAt time.Time
}

func (s *shards) ServeHTTP(w http.ResponseWriter, r *http.Request) { writeJSON(w, s.read(r.Context())) }

func (s *shards) read(ctx context.Context) []shard {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.readAt) < shardsMaxAge {
		return s.cached
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shardsMaxAge/2)
	defer cancel()
	sizes := make([]shard, len(s.cfg.Targets))
	var group errgroup.Group
	group.SetLimit(4)
	for i, target := range s.cfg.Targets {
		group.Go(func() error {
			sizes[i].Name = target.Name
			if rows, err := estimateRows(ctx, target.Endpoint, s.cfg.Name); err == nil {
				sizes[i].Rows = &rows
			}
			return nil
		})
	}
	_ = group.Wait()
	s.cached, s.readAt = sizes, time.Now()
	return sizes
}

func estimateRows(ctx context.Context, target mysqlconn.Endpoint, job string) (total int64, err error) {
	db := target.Open()
	defer db.Close()
	db.SetMaxOpenConns(1)
	owners, err := applier.Owned(ctx, db, target.Database)
	if err != nil {
		return 0, err
	}
	// MySQL 8 would otherwise answer from a cache that is up to a day old.
	if _, err := db.ExecContext(ctx, "SET autocommit=1 /*!80000 , information_schema_stats_expiry=0 */"); err != nil {
		return 0, err
	}
	tables, err := mysqlconn.Strings(ctx, db, "SELECT table_name, table_rows FROM information_schema.tables WHERE table_schema = ?", target.Database)
	for _, table := range tables {
		if rows, err := strconv.ParseInt(table[1], 10, 64); err == nil && owners[table[0]] == job {
			total += rows
		}
	}
	return total, err
}
