package engine

import (
	"context"
	"sync"

	"github.com/binsync/binsync/internal/pausepoint"
)

// indexer builds the secondary indexes of copied tables in the background, while the rest goes on.
type indexer struct {
	results chan indexResult // has room for every table
	ctx     context.Context  //nolint:containedctx // shared by the builds that one stop ends
	cancel  context.CancelFunc
	builds  sync.WaitGroup
}

type indexResult struct {
	table *table
	err   error
}

func (e *Engine) startIndexing() {
	if len(e.outstanding) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range e.outstanding {
		e.buildIndexes(t)
	}
}

// buildIndexes starts the table's build if it is due. It is called with mu held.
func (e *Engine) buildIndexes(t *table) {
	if !t.saved.Unindexed || t.indexing || len(t.saved.Copies) > 0 {
		return
	}
	x := &e.indexer
	if x.cancel == nil {
		x.ctx, x.cancel = context.WithCancel(e.stop)
	}
	t.indexing = true
	ctx := x.ctx
	x.builds.Go(func() {
		pausepoint.At("index-build")
		x.results <- indexResult{t, e.Targets.BuildIndexes(ctx, t.Table)}
	})
}

// indexesBuilt records first, and every other build that has ended.
func (e *Engine) indexesBuilt(first indexResult) error {
	for result := first; ; result = <-e.indexer.results {
		if result.err != nil {
			return result.err
		}
		e.mu.Lock()
		result.table.saved.Unindexed, result.table.indexing, e.unsaved = false, false, true
		e.mu.Unlock()
		if len(e.indexer.results) == 0 {
			e.review()
			return nil
		}
	}
}

// stopIndexing abandons the builds in progress. A later engine finds what is missing.
func (e *Engine) stopIndexing() {
	x := &e.indexer
	if x.cancel == nil {
		return
	}
	x.cancel()
	x.builds.Wait()
	x.cancel = nil
	for len(x.results) > 0 {
		(<-x.results).table.indexing = false
	}
}
