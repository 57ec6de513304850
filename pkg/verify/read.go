package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/refresh"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// readPages calls visit with each page of a query.
func (c *check) readPages(ctx context.Context, reader refresh.Reader, q snapshot.Query, page *snapshot.Rows, visit func([]schema.Row) error) error {
	// The limit is far above what is expected, since its job is to put the rows in key order.
	q.Limit, q.MaxBytes = 2*max(c.rangeRows, batchKeys), c.pageBytes()
	for {
		if err := reader.Read(ctx, q, page); err != nil {
			return err
		}
		if err := visit(page.Rows); err != nil || !page.More {
			return err
		}
		q.After = lastKey(q.Def, page)
	}
}

func lastKey(def *schema.Table, page *snapshot.Rows) schema.Key {
	return schema.Key(nil).Pick(page.Rows[len(page.Rows)-1].Split(nil), def.Key)
}

// sameShape fails if a table is no longer what the job takes it for, as a column that was added
// behind the stream's back would never be compared.
func (c *check) sameShape(ctx context.Context, t *router.Table) error {
	var page snapshot.Rows
	for _, origin := range t.Origins {
		q := snapshot.Query{Table: origin.Name, Def: t.Def, Joins: t.JoinsAt(origin), Limit: 1, CheckShape: true}
		if err := c.Sources[origin.Source].Read(ctx, q, &page); err != nil {
			return c.sourceError(t, err)
		}
	}
	return nil
}

func (c *check) sourceError(t *router.Table, err error) error {
	if !errors.Is(err, snapshot.ErrSchemaChanged) {
		return &refresh.SourceError{Table: t, Err: err}
	}
	if c.Engine == nil {
		return fault.Halt("the source has moved on: the definition of table "+t.ID+" has changed since the last checkpoint", behindRemedy)
	}
	return fault.Halt("table "+t.ID+" was altered or dropped on the source by a statement that is not in the binlog", "run `binsync recopy "+t.ID+"`")
}

func (c *check) targetError(s *site, err error) error {
	if errors.Is(err, snapshot.ErrSchemaChanged) {
		return fault.Differs(fmt.Sprintf("table %s on target %s is gone or lacks a column", s.Name, c.TargetNames[s.Target]),
			"run `binsync recopy "+s.Placement.Table.ID+"`")
	}
	return fmt.Errorf("reading %s on target %s: %w", s.Name, c.TargetNames[s.Target], err)
}
