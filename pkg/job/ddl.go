package job

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/ddl"
	"github.com/binsync/binsync/pkg/router"
)

// follower returns what follows the sources' schema changes, and a function that closes it.
func (j *Job) follower() (*ddl.Follower, func()) {
	open := func(servers []config.Server) (pools []*sql.DB) {
		for _, server := range servers {
			pool := server.Endpoint.Open()
			pool.SetMaxIdleConns(0) // schema changes are rare
			pools = append(pools, pool)
		}
		return pools
	}
	f := &ddl.Follower{Config: j.cfg, Sources: open(j.cfg.Sources), Targets: open(j.cfg.Targets), Visible: j.visible, Logger: j.log}
	return f, func() {
		for _, pool := range slices.Concat(f.Sources, f.Targets) {
			_ = pool.Close()
		}
	}
}

// SkipDDL resumes past the statement that the job is halted at, once the targets agree with what it did.
func (j *Job) SkipDDL(ctx context.Context) error {
	return j.beforeCutover(ctx, "resume --skip-ddl", func() error {
		progress, err := j.progress()
		if err != nil {
			return err
		}
		follower, closeFollower := j.follower()
		defer closeFollower()
		if err := follower.Skip(ctx, progress); err != nil {
			return err
		}
		progress.Patterns = patternsOf(j.cfg)
		store, err := j.state()
		if err != nil {
			return err
		}
		if err := store.Flow(forwardFlow).Save(progress); err != nil {
			return err
		}
		return j.Resume(ctx)
	})
}

// covering reports whether the config could sync a table, whether or not its source ignores case.
func covering(cfg *config.Config) func(router.Origin) bool {
	matcher := router.NewMatcher(cfg)
	return func(origin router.Origin) bool {
		return matcher.Entry(origin, false) != nil || matcher.Entry(origin, true) != nil
	}
}

func patternsOf(cfg *config.Config) string {
	text, _ := json.Marshal(cfg.Tables) //nolint:errchkjson // it holds only strings and booleans
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// await leaves new tables to the stream, if the config has not changed. They were then made by statements that are
// still ahead in the log, and one may be an old table under a new name.
func (j *Job) await(ctx context.Context, progress *checkpoint.Progress, tables []*router.Table) (err error) {
	progress.Awaited = &checkpoint.Awaited{}
	for _, t := range tables {
		if len(t.Placements) > 0 {
			progress.Awaited.Origins = append(progress.Awaited.Origins, t.Origins...)
		}
	}
	progress.Awaited.By, err = j.visible(ctx)
	return err
}
