package refresh

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// A row that moves between sources is in both for a moment, so a collision must be seen this many
// times, this far apart.
const (
	collisionSightings = 5
	collisionPause     = 200 * time.Millisecond
)

// CheckCollisions halts if a row read from one origin shares a primary or unique key with a
// different row of another, since writing it would overwrite that one. It is safe for concurrent use.
func (r *Refresher) CheckCollisions(ctx context.Context, t *router.Table, byOrigin [][]schema.Row) error {
	if len(t.Origins) == 1 {
		return nil
	}
	for _, index := range t.Def.Indexes {
		if !index.Unique {
			continue
		}
		columns, err := wholeColumns(t, index)
		if err != nil {
			return err
		}
		values := make([][]schema.Key, len(byOrigin))
		for origin, rows := range byOrigin {
			values[origin] = tuples(rows, columns)
		}
		for origin := range t.Origins {
			others := slices.Concat(slices.Concat(values[:origin]...), slices.Concat(values[origin+1:]...))
			if err := r.checkOrigin(ctx, t, origin, index.Name, columns, others); err != nil {
				return err
			}
		}
	}
	return nil
}

// CanCheckCollisions returns the halt that CheckCollisions would, for a key that it cannot look up.
func CanCheckCollisions(t *router.Table) error {
	for _, index := range t.Def.Indexes {
		if index.Unique && len(t.Origins) > 1 {
			if _, err := wholeColumns(t, index); err != nil {
				return err
			}
		}
	}
	return nil
}

func wholeColumns(t *router.Table, index schema.Index) ([]int, error) {
	columns := make([]int, len(index.Parts))
	for i, part := range index.Parts {
		if part.Column < 0 || part.Prefix > 0 || t.Def.Columns[part.Column].Virtual {
			return nil, fault.Halt(
				fmt.Sprintf("table %s comes from several sources, and rows that collide on its unique key %s cannot be looked up, as it covers a prefix or a computed value", t.ID, index.Name),
				"make that key cover whole stored columns, or make it non-unique, then run `binsync recopy "+t.ID+"`")
		}
		columns[i] = part.Column
	}
	return columns, nil
}

// tuples returns the rows' values in columns, but for those with a NULL, which collides with nothing.
func tuples(rows []schema.Row, columns []int) []schema.Key {
	var values []schema.Value
	found := make([]schema.Key, 0, len(rows))
	for _, row := range rows {
		values = row.Split(values)
		if !slices.ContainsFunc(columns, func(c int) bool { return values[c] == nil }) {
			found = append(found, schema.Key(nil).Pick(values, columns))
		}
	}
	return found
}

// checkOrigin looks in one origin for values that the others hold.
func (r *Refresher) checkOrigin(ctx context.Context, t *router.Table, origin int, index string, columns []int, values []schema.Key) error {
	for batch := range slices.Chunk(values, batchKeys) {
		suspects, err := r.holders(ctx, t, origin, columns, batch)
		if err != nil {
			return err
		}
		for _, value := range tuples(suspects, columns) {
			if err := r.confirm(ctx, t, index, columns, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Refresher) holders(ctx context.Context, t *router.Table, origin int, columns []int, in []schema.Key) ([]schema.Row, error) {
	var rows []schema.Row
	from := t.Origins[origin]
	q := snapshot.Query{Table: from.Name, Def: t.Def, Columns: columns, In: in, CheckShape: true}
	err := r.scan(ctx, r.Sources[from.Source], q, func(row schema.Row, _ []schema.Value) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	if err != nil {
		return nil, &SourceError{t, err}
	}
	return rows, nil
}

// confirm returns a halt if two origins keep holding different rows under value.
func (r *Refresher) confirm(ctx context.Context, t *router.Table, index string, columns []int, value schema.Key) error {
	for sighting := 1; ; sighting++ {
		var first schema.Row
		var named []string
		for origin, from := range t.Origins {
			rows, err := r.holders(ctx, t, origin, columns, []schema.Key{value})
			if err != nil {
				return err
			}
			if len(rows) == 0 || bytes.Equal(first, rows[0]) {
				continue
			}
			first = rows[0]
			named = append(named, fmt.Sprintf("row (%s) of %s on source %s",
				t.Def.DescribeKey(tuples(rows, t.Def.Key)[0]), from.Name, r.SourceNames[from.Source]))
		}
		if len(named) < 2 {
			return nil
		}
		if sighting == collisionSightings {
			return fault.Halt(fmt.Sprintf("table %s: %s and %s differ but collide on the key %s", t.ID, named[0], named[1], index),
				"change or delete one of the two rows on its source, then run `binsync resume`")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(collisionPause):
		}
	}
}
