package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

const (
	// firstChunkRows is read before anything is known of a table's rows.
	firstChunkRows = 1000
	// chunkTime is what a chunk should take at most, so that rounds end and stops drain on time.
	chunkTime = 2 * time.Second
)

// scan is a cursor during a round. Each read starts where the one before ended, which needs no
// query for boundaries. Reads are several times faster than writes, and the writes overlap.
type scan struct {
	table   *table
	cursor  *checkpoint.Cursor
	next    schema.Key
	reading bool
	// inFlight holds the chunks that were read and are not yet part of the cursor, in key order.
	inFlight []*chunk
}

type chunk struct {
	last    schema.Key
	rows    int
	final   bool
	written bool
}

// scanQueue holds the scans with rows left to read. Engine.mu guards it and them.
type scanQueue struct {
	scans   []*scan
	changed *sync.Cond
}

// take reserves the next read of the scan with the least going on: writers on one table contend.
func (q *scanQueue) take() *scan {
	for ; len(q.scans) > 0; q.changed.Wait() {
		var best *scan
		for _, s := range q.scans {
			if !s.reading && (best == nil || len(s.inFlight) < len(best.inFlight)) {
				if best = s; len(s.inFlight) == 0 {
					break
				}
			}
		}
		if best != nil {
			best.reading = true
			return best
		}
	}
	return nil
}

// release ends a read. c is nil if the read failed, which ends the scan for this round.
func (q *scanQueue) release(s *scan, c *chunk) {
	s.reading = false
	if c != nil {
		s.next, s.inFlight = c.last, append(s.inFlight, c)
	}
	if c == nil || c.final {
		q.scans = slices.DeleteFunc(q.scans, func(other *scan) bool { return other == s })
	}
	q.changed.Broadcast()
}

// copier is one worker of a round.
type copier struct {
	*Engine
	queue    *scanQueue
	page     snapshot.Rows
	splitter window.Splitter
}

func (c *copier) run(open context.Context) error {
	for first := true; ; first = false {
		paced := time.Now()
		if !c.pace(open, first, len(c.page.Rows), c.page.Bytes()) {
			return nil
		}
		c.mu.Lock()
		s := c.queue.take()
		c.mu.Unlock()
		if s == nil {
			return nil
		}
		if err := c.copyChunk(s, paced); err != nil {
			return err
		}
	}
}

func (c *copier) copyChunk(s *scan, began time.Time) error {
	t := s.table
	read, err := c.read(s)
	c.mu.Lock()
	c.queue.release(s, read)
	c.mu.Unlock()
	if err != nil {
		return &refresh.SourceError{Table: t.Table, Err: err}
	}
	pausepoint.At("chunk-read")
	byOrigin := make([][]schema.Row, len(t.Origins))
	byOrigin[s.cursor.Origin] = c.page.Rows
	if err := c.refresher.CheckCollisions(c.work, t.Table, byOrigin); err != nil {
		return err
	}
	batches, orphans, err := c.splitter.Split(t.Table, c.page.Rows)
	if err != nil {
		return err
	}
	if err := c.Targets.Load(c.work, batches); err != nil {
		return err
	}
	t.counters.orphans.Add(orphans)
	pausepoint.At("chunk-written")

	c.mu.Lock()
	defer c.mu.Unlock()
	t.rowsInTime = max(1, int(float64(read.rows)*min(4, float64(chunkTime)/float64(time.Since(began)+1))))
	if time.Since(began) < chunkTime/4 {
		t.rowsInTime = 0
	}
	read.written = true
	c.advance(s)
	return c.saveIfDue()
}

// read fetches the chunk after s.next. The caller has reserved s.
func (c *copier) read(s *scan) (*chunk, error) {
	t, budget := s.table, c.share(chunkShare)/c.Tuning.CopyWorkers
	origin := t.Origins[s.cursor.Origin]
	c.mu.Lock()
	limit := min(c.Tuning.ChunkRows, firstChunkRows)
	if t.rowBytes > 0 {
		// The margin keeps most reads under MaxBytes, where stopping early costs a connection.
		limit = max(1, min(c.Tuning.ChunkRows, budget*9/10/t.rowBytes))
	}
	if t.rowsInTime > 0 {
		limit = min(limit, t.rowsInTime)
	}
	if c.Throttle != nil {
		limit = min(limit, c.Throttle.Portion(t.rowBytes))
	}
	c.mu.Unlock()
	err := c.chunkReader(origin.Source).Read(c.work, snapshot.Query{
		Table: origin.Name, Def: t.Def, Joins: t.JoinsAt(origin), After: s.next, Through: s.cursor.Bound,
		Limit: limit, MaxBytes: budget, CheckShape: true, CheckLimits: len(t.Origins) == 1,
	}, &c.page)
	if err != nil {
		return nil, err
	}
	n := len(c.page.Rows)
	read := &chunk{last: s.next, rows: n, final: !c.page.More}
	if n > 0 {
		read.last = schema.Key(nil).Pick(c.page.Rows[n-1].Split(nil), t.Def.Key)
		rowBytes := c.page.Bytes()/n + 1
		c.mu.Lock()
		t.rowBytes = rowBytes
		c.mu.Unlock()
	}
	return read, nil
}

// advance moves the cursor over the chunks that are written, up to the first that is not.
func (c *copier) advance(s *scan) {
	for len(s.inFlight) > 0 && s.inFlight[0].written {
		done := s.inFlight[0]
		s.inFlight = s.inFlight[1:]
		s.cursor.After, c.unsaved = done.last, true
		s.table.saved.RowsCopied += int64(done.rows)
		if done.final {
			c.finishCursor(s.table, s.cursor)
			c.buildIndexes(s.table)
		}
	}
}
