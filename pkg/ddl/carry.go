package ddl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/checkpoint"
)

// Carry does the work that a checkpointed schema change left for the targets. It follows the applier's Claim, and comes
// before Provision, which recreates the tables that are to be copied again. save checkpoints progress.
func (f *Follower) Carry(ctx context.Context, writer *applier.Applier, progress *checkpoint.Progress, save func() error) error {
	change := progress.Change
	if change == nil {
		return nil
	}
	tables := map[string]*checkpoint.Table{}
	for _, t := range progress.Tables {
		tables[t.ID] = t
	}
	reasons := map[string]error{}
	for _, p := range change.Placements {
		if change.Begun && p.ReusesNames() {
			reasons[p.Table] = errors.New("a change that gives a column another's name was interrupted")
		}
	}
	for first := true; first || len(reasons) > 0; first = false {
		for id, reason := range reasons {
			if t := tables[id]; t != nil && t.Provisioned {
				f.Logger.Warn("copying a table again", "table", id, "because", reason)
				t.Restart()
			}
		}
		change.Begun = true
		if err := save(); err != nil {
			return err
		}
		var err error
		if reasons, err = f.carryEverywhere(ctx, writer, change, tables); err != nil {
			return err
		}
		// What went through must not be done twice.
		change.Placements = slices.DeleteFunc(change.Placements, func(p *checkpoint.Placement) bool { return reasons[p.Table] == nil })
	}
	progress.Change = nil
	return save()
}

// carryEverywhere returns the tables whose rows could not take the change.
func (f *Follower) carryEverywhere(ctx context.Context, writer *applier.Applier, change *checkpoint.Change, tables map[string]*checkpoint.Table) (map[string]error, error) {
	var mu sync.Mutex
	unfit := map[string]error{}
	// One target's failure does not cut short the others' work, which may have taken hours.
	var group errgroup.Group
	for i, target := range f.Config.Targets {
		s := &site{
			change: change, tables: tables, name: target.Name, database: target.Endpoint.Database, server: writer.Server(i),
			unfit: func(table string, reason error) {
				mu.Lock()
				defer mu.Unlock()
				unfit[table] = fmt.Errorf("on target %s, %w", target.Name, reason)
			},
		}
		group.Go(func() error {
			return writer.Define(ctx, i, func(ctx context.Context, conn *sql.Conn) error {
				s.conn, s.owners = conn, writer.Owners(i, conn)
				return s.carry(ctx)
			})
		})
	}
	return unfit, group.Wait()
}
