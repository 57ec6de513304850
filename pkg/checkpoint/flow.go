package checkpoint

import (
	"bytes"
	"fmt"
	"maps"
	"time"

	"go.etcd.io/bbolt"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Flow is the part of the file that holds the Progress of one direction of a job.
type Flow struct {
	store *Store
	name  string
}

// Flow returns the flow of that name.
func (s *Store) Flow(name string) Flow { return Flow{s, name} }

func (f Flow) progressRecord() string { return f.name + "/progress" }

func (f Flow) tableRecord(id string) string { return f.name + "/table/" + id }

// Load returns the saved progress, or nil if there is none.
func (f Flow) Load() (*Progress, error) {
	s := f.store
	s.mu.Lock()
	defer s.mu.Unlock()
	var progress *Progress
	err := s.db.View(func(tx *bbolt.Tx) (err error) {
		if progress, _, err = get[*Progress](s, tx, f.progressRecord()); progress == nil {
			return err
		}
		for _, t := range progress.Tables {
			var found bool
			if t.Input, found, err = get[router.Input](s, tx, f.tableRecord(t.ID)); err != nil {
				return err
			}
			if !found {
				return s.damaged(fmt.Errorf("the definition of table %s is missing", t.ID))
			}
			s.stored[f.tableRecord(t.ID)] = t.Input.Def
		}
		return nil
	})
	return progress, err
}

// Save replaces the progress atomically and durably.
func (f Flow) Save(p *Progress) error {
	s := f.store
	s.mu.Lock()
	defer s.mu.Unlock()
	pausepoint.At("before-checkpoint")
	p.SavedAt = time.Now()
	current := make(map[string]*schema.Table, len(p.Tables))
	err := s.update(func(b *bbolt.Bucket) error {
		for _, t := range p.Tables {
			record := f.tableRecord(t.ID)
			current[record] = t.Input.Def
			if s.stored[record] != t.Input.Def {
				if err := put(b, record, t.Input); err != nil {
					return err
				}
			}
		}
		if err := f.dropTablesExcept(b, current); err != nil {
			return err
		}
		return put(b, f.progressRecord(), p)
	})
	if err != nil {
		clear(s.stored) // a failed commit may have reached the disk
		return err
	}
	maps.Copy(s.stored, current)
	pausepoint.At("after-checkpoint")
	return nil
}

// Clear forgets the flow.
func (f Flow) Clear() error {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	return f.store.update(func(b *bbolt.Bucket) error {
		if err := f.dropTablesExcept(b, nil); err != nil {
			return err
		}
		return b.Delete([]byte(f.progressRecord()))
	})
}

func (f Flow) dropTablesExcept(b *bbolt.Bucket, keep map[string]*schema.Table) error {
	var gone []string
	prefix, cursor := []byte(f.tableRecord("")), b.Cursor()
	for record, _ := cursor.Seek(prefix); bytes.HasPrefix(record, prefix); record, _ = cursor.Next() {
		if keep[string(record)] == nil {
			gone = append(gone, string(record))
		}
	}
	for _, record := range gone {
		delete(f.store.stored, record)
		if err := b.Delete([]byte(record)); err != nil {
			return err
		}
	}
	return nil
}
