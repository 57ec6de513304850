// Package checkpoint keeps a job's state in one bbolt file.
package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// FormatVersion changes whenever an older binsync could misread the file.
const FormatVersion = 1

const (
	formatRecord = "format"
	lockWait     = time.Second
)

// ErrLocked means that another process has the file open.
var ErrLocked = errors.New("the state file is in use")

// Store is an open state file, locked against other processes. It is safe for concurrent use.
type Store struct {
	db   *bbolt.DB
	path string

	mu sync.Mutex
	// stored remembers which definitions the file holds, by record name.
	stored map[string]*schema.Table
}

// Exists reports whether there is a state file at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Open opens or creates the file and checks all of it.
func Open(path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, unusable(path, err)
	}
	return open(path, path)
}

// Peek opens a throwaway copy of the file, which a daemon may be holding.
func Peek(path string) (*Store, error) {
	var err error
	for range 3 { // a copy that spans two commits can be torn
		var s *Store
		if s, err = openCopy(path); err == nil {
			return s, nil
		}
	}
	return nil, err
}

func openCopy(path string) (*Store, error) {
	original, err := os.Open(path)
	if err != nil {
		return nil, unusable(path, err)
	}
	defer func() { _ = original.Close() }()
	duplicate, err := os.CreateTemp("", "binsync-state-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(duplicate.Name()) }()
	_, err = duplicate.ReadFrom(original)
	if err := errors.Join(err, duplicate.Close()); err != nil {
		return nil, err
	}
	return open(duplicate.Name(), path)
}

func open(file, shownAs string) (_ *Store, err error) {
	s := &Store{path: shownAs, stored: map[string]*schema.Table{}}
	// bbolt trusts its pages: a damaged one makes it panic or read outside the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.damaged(fmt.Errorf("%v", cause))
		}
		if err != nil && s.db != nil {
			_ = s.db.Close()
		}
	}()
	s.db, err = bbolt.Open(file, 0o600, &bbolt.Options{Timeout: lockWait})
	if _, fromOS := errors.AsType[*fs.PathError](err); fromOS {
		return nil, unusable(shownAs, err)
	}
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case err != nil:
		return nil, s.damaged(err)
	}
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	return s, s.checkRecords()
}

func (s *Store) checkFormat() error {
	version, found, err := Get[int](s, formatRecord)
	switch {
	case err != nil:
		return err
	case !found && !s.empty():
		return s.damaged(errors.New("it has no format version"))
	case !found:
		return Put(s, formatRecord, FormatVersion)
	case version > FormatVersion:
		return fault.Halt(fmt.Sprintf("the state file %s has format %d, and this binsync reads up to %d", s.path, version, FormatVersion),
			"run the newer binsync that wrote it")
	}
	return nil
}

func unusable(path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fault.Config(fmt.Sprintf("cannot use the state file %s: %v", path, err),
			"run as the user who owns state_dir, or set state_dir to a directory that this user can write")
	}
	return fmt.Errorf("opening the state file: %w", err)
}

func (s *Store) damaged(cause error) error {
	return fault.Halt(fmt.Sprintf("the state file %s is damaged: %v", s.path, cause),
		"move it away and run `binsync recopy`, which copies every table again")
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }
