package binlog

import (
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const preparedPrefix = "xa-"

// preparedStore holds the rows of XA transactions between their PREPARE and their outcome.
// Most end within milliseconds, so one is written to a file only when a Position has to name it or
// memory runs short.
type preparedStore struct {
	spool    spool
	open     map[xid]*preparedXA
	inMemory int
	// retired maps the files of ended transactions to the place from which no restart needs them.
	retired map[string]mark
}

// preparedXA is either in memory or in the named file.
type preparedXA struct {
	body body
	file string
}

// loadPrepared takes up the files that a position names. One that cannot be used is left out, and
// its rows are then looked for in the server's log.
func loadPrepared(sp spool, from Position, logger *slog.Logger) (*preparedStore, error) {
	store := &preparedStore{spool: sp, open: map[xid]*preparedXA{}, retired: map[string]mark{}}
	entries, err := os.ReadDir(sp.dir)
	if err != nil {
		return nil, spoolError(err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), preparedPrefix) {
			store.retired[entry.Name()] = mark{}
		}
	}
	for name := range strings.FieldsSeq(from.Prepared) {
		id, b, err := readPreparedFile(store.path(name))
		if err != nil {
			logger.Warn("a prepared XA transaction will be read from the binlog again", "error", err)
			continue
		}
		b.close()
		store.open[id] = &preparedXA{file: name}
		delete(store.retired, name)
	}
	return store, nil
}

func (s *preparedStore) path(name string) string { return filepath.Join(s.spool.dir, name) }

// add takes over the body of a PREPARE.
func (s *preparedStore) add(t *transaction) error {
	s.end(t) // an earlier one of this name ended with sql_log_bin off
	p := &preparedXA{body: t.body}
	t.body = body{}
	s.open[t.xid] = p
	if s.inMemory += len(p.body.records); p.body.file != nil || s.inMemory > s.spool.limit {
		return s.write(t.xid, p)
	}
	return nil
}

func (s *preparedStore) write(id xid, p *preparedXA) error {
	name := preparedPrefix + rand.Text()
	if err := writePreparedFile(s.path(name), id, &p.body); err != nil {
		return spoolError(err)
	}
	s.release(p)
	p.file = name
	return nil
}

func (s *preparedStore) release(p *preparedXA) {
	s.inMemory -= len(p.body.records)
	p.body.close()
}

// lend gives a commit its rows. They stay in the store until end.
func (s *preparedStore) lend(t *transaction) (err error) {
	switch p := s.open[t.xid]; {
	case p == nil: // the reader found them in the log
	case p.file == "":
		t.body = p.body
	default:
		_, t.body, err = readPreparedFile(s.path(p.file))
	}
	return err
}

func (s *preparedStore) end(t *transaction) {
	if p := s.open[t.xid]; p != nil {
		if p.file != "" {
			s.retired[p.file] = t.end
		}
		s.release(p)
		delete(s.open, t.xid)
	}
}

// persist puts every open transaction in a file, and lists the files for a Position.
func (s *preparedStore) persist() (list string, err error) {
	var names []string
	for id, p := range s.open {
		if p.file == "" && err == nil {
			err = s.write(id, p)
		}
		if p.file != "" {
			names = append(names, p.file)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " "), err
}

// sweep removes the files that no restart from saved or later needs.
func (s *preparedStore) sweep(saved Position) {
	for name, ended := range s.retired {
		if ended.compare(saved.mark()) <= 0 && !strings.Contains(saved.Prepared, name) {
			_ = os.Remove(s.path(name)) // the next stream tries again
			delete(s.retired, name)
		}
	}
}

func (s *preparedStore) close() {
	for _, p := range s.open {
		s.release(p)
	}
}
