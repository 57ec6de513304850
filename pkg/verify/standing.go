package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/status"
)

// mostWrong is how many differing rows of a table the journal lists by key.
const mostWrong = 1000

// ErrUnverified is in the error of a journal that lacks a full verify of some table.
var ErrUnverified = errors.New("no full verify has passed")

type unverifiedError struct{ halt error }

func (e unverifiedError) Error() string        { return e.halt.Error() }
func (e unverifiedError) Unwrap() error        { return e.halt }
func (e unverifiedError) Is(target error) bool { return target == ErrUnverified } //nolint:errorlint // errors.Is calls this

// Verified returns nil if every table has been compared in full, and no row is known to differ.
func (j *Journal) Verified() error {
	v := j.Status()
	if v.Differences > 0 {
		return differs(v.Differences)
	}
	if v.Passed {
		return nil
	}
	cause := ErrUnverified.Error()
	if len(v.Unverified) > 0 {
		cause += fmt.Sprintf(" for table %s since it was last copied or altered", v.Unverified[0])
	}
	if len(v.Unverified) > 1 {
		cause += fmt.Sprintf(", nor for %d more", len(v.Unverified)-1)
	}
	return unverifiedError{fault.Halt(cause, "run `binsync verify`")}
}

// Status describes the journal.
func (j *Journal) Status() status.Verify {
	left := j.remainder()
	j.mu.Lock()
	defer j.mu.Unlock()
	v := status.Verify{
		RecheckedAt: j.saved.RecheckedAt, ChangedKeys: left.Keys, ChangedRanges: left.Ranges,
		RowsCompared: j.rowsCompared, RowsRepaired: j.rowsRepaired, Running: j.running.Load(),
	}
	for _, id := range slices.Sorted(maps.Keys(j.saved.Tables)) {
		e := j.saved.Tables[id]
		if n := e.differences(); n > 0 {
			v.Differences, v.Differing = v.Differences+n, append(v.Differing, status.Differing{Table: id, Rows: n})
		}
		if e.ComparedAt.IsZero() {
			v.Unverified = append(v.Unverified, id)
		} else if v.ComparedAt.IsZero() || e.ComparedAt.Before(v.ComparedAt) {
			v.ComparedAt = e.ComparedAt
		}
	}
	if len(v.Unverified) > 0 {
		v.ComparedAt = time.Time{}
	}
	v.Passed = !v.ComparedAt.IsZero() && v.Differences == 0
	return v
}

// Remainder is what has changed since it was compared.
type Remainder struct {
	Keys int
	// Ranges counts the blocks of keys that must be scanned, as their changed keys are not known.
	Ranges int
}

func (j *Journal) remainder() (left Remainder) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for id, e := range j.saved.Tables {
		c := j.changed.tables[id]
		if c == nil { // no plan is tracked yet
			left.Ranges += len(e.Blocks)
			continue
		}
		left.Keys += len(c.keys)
		for _, b := range c.blocks {
			if b.lost != 0 {
				left.Ranges++
			}
		}
	}
	return left
}

// edit changes a table's entry, unless the table has left the plan.
func (j *Journal) edit(t *router.Table, change func(*entry, *changes)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if e := j.saved.Tables[t.ID]; e != nil {
		change(e, j.changed.tables[t.ID])
	}
}

// mark returns a stamp that covers every change so far and none to come. The caller holds mu.
func (j *Journal) mark() stamp {
	j.changed.now++
	return j.changed.now - 1
}

// judged records a trial: keys are right unless they are wrong too. A finding is saved at once.
func (j *Journal) judged(t *router.Table, keys, wrong []schema.Key, repaired int) error {
	j.edit(t, func(e *entry, _ *changes) {
		j.rowsRepaired += int64(repaired)
		if len(e.Wrong) == 0 && len(wrong) == 0 {
			return
		}
		tried, still := setOf(keys), setOf(wrong)
		e.Wrong = slices.DeleteFunc(e.Wrong, func(key schema.Key) bool {
			listed := still[string(key)]
			delete(still, string(key))
			return !listed && tried[string(key)]
		})
		for _, key := range wrong {
			if still[string(key)] && len(e.Wrong) < mostWrong {
				e.Wrong = append(e.Wrong, key)
			} else if still[string(key)] {
				e.Unlisted++
			}
		}
		j.unsaved = true
	})
	if len(wrong) == 0 {
		return nil
	}
	return j.Flush()
}

func (j *Journal) wrong(t *router.Table) (keys []schema.Key) {
	j.edit(t, func(e *entry, _ *changes) { keys = slices.Clone(e.Wrong) })
	return keys
}

func (j *Journal) compared(rows int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.rowsCompared += rows
}
