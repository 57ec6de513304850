package job

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
)

// reverseSession streams from the targets to the old tables, and sees to it that nothing else writes there.
func (j *Job) reverseSession(ctx context.Context, l *leg, layout *cutover.Layout) error {
	old, err := layout.OldSide(j.cfg)
	if err != nil {
		return err
	}
	defer old.Close()
	if err := j.sealTargets(ctx); err != nil {
		return afterTheSwitch(err)
	}
	if err := old.Holds(ctx); err != nil {
		return err
	}
	if !layout.OneWay {
		if err := old.DropTriggers(ctx, j.saveOldTriggers); err != nil {
			return err
		}
		pausepoint.At("triggers-dropped")
	}
	group, ctx := errgroup.WithContext(ctx)
	if layout.External {
		group.Go(func() error { return j.watchWrites(ctx, layout) })
	} else {
		group.Go(func() error { return old.Guard(ctx) })
	}
	if !layout.OneWay {
		group.Go(func() error { return afterTheSwitch(j.stream(ctx, l)) })
	}
	return group.Wait()
}

// sealTargets takes a new epoch there and marks them as live. A daemon or a recopy with a state file from
// before the switch would otherwise write old rows over the application's.
func (j *Job) sealTargets(ctx context.Context) error {
	progress, err := j.progress()
	if err != nil {
		return err
	}
	writer, err := j.openApplier(ctx, j.forward)
	if err != nil {
		return err
	}
	defer writer.Close()
	writer.Live = true
	return claim(ctx, writer, progress, j.store.Flow(forwardFlow))
}

func (j *Job) watchWrites(ctx context.Context, layout *cutover.Layout) error {
	positions, _, err := checkpoint.Get[[]binlog.Position](j.store, watchRecord)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, from := range slices.Clone(positions) {
		group.Go(func() error {
			return afterTheSwitch(cutover.WatchWrites(ctx, j.cfg, i, layout, from, func(reached binlog.Position) error {
				mu.Lock()
				defer mu.Unlock()
				positions[i] = reached
				return checkpoint.Put(j.store, watchRecord, positions)
			}))
		})
	}
	return group.Wait()
}

// afterTheSwitch replaces the advice to copy again, which would now overwrite the live data.
func afterTheSwitch(err error) error {
	if halt, ok := fault.As(err); ok && strings.Contains(halt.Remedy, "binsync recopy") {
		return fault.Halt(fault.CauseOf(err), cutover.NoWayBack)
	}
	return err
}
