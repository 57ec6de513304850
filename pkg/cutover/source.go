package cutover

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// Detour lets an engine read its sources through a fence that may come or go at any moment.
// The zero value expects no fence.
type Detour struct {
	tables atomic.Pointer[map[Table]bool]
}

// Expect says which tables may be fenced from now on.
func (d *Detour) Expect(byID map[string][]Table) {
	tables := map[Table]bool{}
	for _, t := range flatten(byID) {
		tables[t] = true
	}
	d.tables.Store(&tables)
}

// Around returns the source of that name, blind to the fence and to its statements.
func (d *Detour) Around(server string, source engine.Source) engine.Source {
	return detoured{source, d, server}
}

type detoured struct {
	engine.Source
	detour *Detour
	server string
}

func (s detoured) behindFence(name schema.Name) schema.Name {
	if tables := s.detour.tables.Load(); tables != nil && (*tables)[Table{s.server, name}] {
		return fenced(name)
	}
	return name
}

// either tries the fenced names first, as another table may have taken a real one. The third try
// covers a fence that came between the first two.
func (s detoured) either(read func(named func(schema.Name) schema.Name) error) (err error) {
	for _, named := range [...]func(schema.Name) schema.Name{s.behindFence, unfenced, s.behindFence} {
		if err = read(named); !errors.Is(err, snapshot.ErrSchemaChanged) {
			break
		}
	}
	return err
}

func (s detoured) Read(ctx context.Context, q snapshot.Query, into *snapshot.Rows) error {
	return s.either(func(named func(schema.Name) schema.Name) error {
		renamed := q
		renamed.Table, renamed.Joins = named(q.Table), slices.Clone(q.Joins)
		for i, join := range q.Joins {
			renamed.Joins[i].Table = named(join.Table)
		}
		return s.Source.Read(ctx, renamed, into)
	})
}

func (s detoured) Bound(ctx context.Context, name schema.Name, def *schema.Table) (bound schema.Key, err error) {
	err = s.either(func(named func(schema.Name) schema.Name) (err error) {
		bound, err = s.Source.Bound(ctx, named(name), def)
		return err
	})
	return bound, err
}

func (s detoured) Follow(ctx context.Context, o binlog.Options) (engine.Log, error) {
	log, err := s.Source.Follow(ctx, o)
	if err != nil {
		return nil, err
	}
	return &filteredLog{Log: log}, nil
}

type filteredLog struct {
	engine.Log
	filter filter
}

func (l *filteredLog) Next(h binlog.Handler) (bool, error) {
	l.filter.Handler = h
	return l.Log.Next(&l.filter)
}

type filter struct{ binlog.Handler }

func (f *filter) Statement(s *binlog.Statement) error {
	if own(s) {
		return nil
	}
	return f.Handler.Statement(s)
}

// ownMark starts the statements of a cutover that only it can tell from an operator's.
const ownMark = "/* binsync cutover */ "

// own reports whether a statement belongs to a cutover. A fence that is lifted by hand counts.
func own(s *binlog.Statement) bool {
	if bytes.HasPrefix(s.SQL, []byte(ownMark)) {
		return true
	}
	if !bytes.Contains(s.SQL, []byte(fencePrefix)) {
		return false
	}
	scanned, err := scan(s)
	return err == nil && len(scanned.Renames) > 0 && !slices.ContainsFunc(scanned.Renames, func(r sqlscan.Rename) bool {
		return !strings.EqualFold(fenced(r.From).String(), r.To.String()) && !strings.EqualFold(fenced(r.To).String(), r.From.String())
	})
}

func scan(s *binlog.Statement) (sqlscan.Statement, error) {
	return sqlscan.Scan(s.SQL, s.Database, sqlscan.ModeOf(s.SQLMode, s.ClientCollation))
}
