package verify

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/status"
	"github.com/binsync/binsync/pkg/window"
)

// Journal is what is known about one flow's targets: which tables have been compared, which rows
// were found to differ, and what has changed since. It outlives engines, and all but the changed
// keys outlives the daemon. It is safe for concurrent use.
type Journal struct {
	store *checkpoint.Store
	flow  string
	// verifying is held by the one verify that may run.
	verifying chan struct{}
	running   atomic.Pointer[status.VerifyProgress]
	// crowded is signalled when changed keys should be rechecked before they overflow.
	crowded chan struct{}

	mu      sync.Mutex
	saved   journalRecord
	unsaved bool
	changed changeLog
	trials  []*trial
	imager
	rowsCompared, rowsRepaired int64
}

type journalRecord struct {
	Tables      map[string]*entry `json:"tables"`
	RecheckedAt time.Time         `json:"rechecked_at,omitzero"`
}

// entry is one table, for as long as it keeps its copy, its rule and its definition.
type entry struct {
	ID          string `json:"id"`
	Fingerprint string `json:"fingerprint"`
	// ComparedAt is when every row last had its verdict.
	ComparedAt time.Time `json:"compared_at,omitzero"`
	// Wrong lists rows that differ, until they pass a trial. Unlisted counts those that it has had no
	// room for, and Superseded how many of them were found before the start of a finished pass.
	Wrong      []schema.Key `json:"wrong,omitempty"`
	Unlisted   int64        `json:"unlisted,omitempty"`
	Superseded int64        `json:"superseded,omitempty"`
	// Blocks have changed since they were compared.
	Blocks []uint64 `json:"blocks,omitempty"`
	Shift  uint     `json:"shift,omitempty"`
	// begun is set once a pass has started, whose worth depends on keeping up with the changes.
	begun bool
}

func (e *entry) differences() int64 { return int64(len(e.Wrong)) + e.Unlisted - e.Superseded }

// OpenJournal loads the journal of a flow. memory is the job's budget, of which it takes a part.
func OpenJournal(store *checkpoint.Store, flow string, memory int64) (*Journal, error) {
	j := &Journal{
		store: store, flow: flow, verifying: make(chan struct{}, 1), crowded: make(chan struct{}, 1),
		changed: changeLog{tables: map[string]*changes{}, budget: int(memory / 16), now: 1},
	}
	var err error
	j.saved, _, err = checkpoint.Get[journalRecord](store, j.record("journal"))
	return j, err
}

func (j *Journal) record(name string) string { return "verify/" + j.flow + "/" + name }

// Track adopts a plan, before its engine starts or a table of it is emptied. It forgets the tables
// that are copied anew or have another rule or definition.
func (j *Journal) Track(plan *router.Plan, progress *checkpoint.Progress) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries, logs := map[string]*entry{}, map[string]*changes{}
	j.changed.bytes = 0
	for _, saved := range progress.Tables {
		t := plan.ByID(saved.ID)
		if len(t.Placements) == 0 {
			continue
		}
		fingerprint := fmt.Sprintf("%.12x", sha256.Sum256([]byte(progress.Ledger.JobID+t.Rule+t.Def.Create)))
		e, c := j.saved.Tables[t.ID], j.changed.tables[t.ID]
		if e == nil || e.Fingerprint != fingerprint || !saved.Provisioned {
			e, c, j.unsaved = &entry{ID: rand.Text(), Fingerprint: fingerprint}, nil, true
		}
		if c == nil {
			c = newChanges(t.Def)
			c.shift = max(c.shift, e.Shift)
			for _, at := range e.Blocks {
				c.blocks[at] = block{j.changed.now, j.changed.now}
			}
		}
		entries[t.ID], logs[t.ID] = e, c
		j.changed.bytes += c.bytes
	}
	j.unsaved = j.unsaved || len(entries) != len(j.saved.Tables)
	j.saved.Tables, j.changed.tables = entries, logs
	return j.flushLocked()
}

// Forget voids what is known of a table, or with no ID of all. Their next pass starts over.
func (j *Journal) Forget(id string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for name, e := range j.saved.Tables {
		if id == "" || id == name {
			*e, j.unsaved = entry{ID: rand.Text(), Fingerprint: e.Fingerprint}, true
		}
	}
	return j.flushLocked()
}

// Written is engine.Options.Written.
func (j *Journal) Written(batches []window.Batch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, batch := range batches {
		p := batch.Node.Placement
		c := j.changed.tables[p.Table.ID]
		for _, key := range batch.Deletes {
			j.note(c, key)
		}
		for _, row := range batch.Upserts {
			j.note(c, j.keyOf(p.Def, row))
		}
		for _, t := range j.trials {
			t.written(batch)
		}
	}
	if j.changed.bytes > j.changed.budget/2 {
		select {
		case j.crowded <- struct{}{}:
		default:
		}
	}
}

// Refreshed is engine.Options.Refreshed.
func (j *Journal) Refreshed(table *router.Table, keys []schema.Key) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.trials {
		t.refreshed(table, keys)
	}
}

func (j *Journal) note(c *changes, key schema.Key) {
	if j.changed.add(c, key) {
		j.unsaved = true
	}
}

func (j *Journal) watch(t *trial) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.trials = append(j.trials, t)
}

func (j *Journal) unwatch(t *trial) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.trials = slices.DeleteFunc(j.trials, func(other *trial) bool { return other == t })
}

// Flush saves the journal. It must precede each checkpoint, since a restart replays only the changes
// after that.
func (j *Journal) Flush() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.flushLocked()
}

func (j *Journal) flushLocked() error {
	if !j.unsaved {
		return nil
	}
	for id, c := range j.changed.tables {
		e := j.saved.Tables[id]
		e.Blocks, e.Shift = slices.Collect(maps.Keys(c.blocks)), c.shift
	}
	if err := checkpoint.Put(j.store, j.record("journal"), j.saved); err != nil {
		return err
	}
	j.unsaved = false
	return nil
}
