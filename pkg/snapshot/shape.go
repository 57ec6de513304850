package snapshot

import (
	"context"
	"fmt"
	"regexp"

	"github.com/zeebo/xxh3"

	"github.com/binsync/binsync/pkg/schema"
)

// knownShape remembers that a table had the shape of def while SHOW CREATE TABLE had that digest,
// so that most checks take one statement and no parsing.
type knownShape struct {
	def    *schema.Table
	create xxh3.Uint128
	limits bool // its checks and partitions were compared too
}

var autoIncrement = regexp.MustCompile(`\n\) ENGINE=\w+( AUTO_INCREMENT=\d+)`)

func (r *Reader) checkShapes(ctx context.Context, c *conn, q *Query) error {
	if err := r.checkShape(ctx, c, q.Table, q.Def, q.CheckLimits); err != nil {
		return err
	}
	for _, join := range q.Joins {
		if err := r.checkShape(ctx, c, join.Table, join.Def, false); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkShape(ctx context.Context, c *conn, name schema.Name, def *schema.Table, limits bool) error {
	before, err := c.createDigest(ctx, name)
	r.mu.Lock()
	known := r.shapes[name]
	r.mu.Unlock()
	if err != nil || known.def == def && known.create == before && (known.limits || !limits) {
		return err
	}
	live, err := schema.Load(ctx, r.db, name)
	if err != nil {
		return err
	}
	if len(live) == 0 || !live[0].SameShape(def) || limits && !def.Admits(live[0]) {
		return fmt.Errorf("%s: %w", name, ErrSchemaChanged)
	}
	after, err := c.createDigest(ctx, name)
	if err != nil {
		return err
	}
	if after != before { // the definition that was compared may be neither of the two
		return r.checkShape(ctx, c, name, def, limits)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shapes[name] = knownShape{def, before, limits}
	return nil
}

func (c *conn) createDigest(ctx context.Context, name schema.Name) (digest xxh3.Uint128, err error) {
	c.sql = append(c.sql[:0], "SHOW CREATE TABLE "+name.SQL()...)
	err = c.Query(ctx, c.sql, func(row []byte) error {
		_, rest := schema.Row(row).Next()
		create, _ := rest.Next()
		if at := autoIncrement.FindSubmatchIndex(create); at != nil {
			create = append(create[:at[2]], create[at[3]:]...)
		}
		digest = xxh3.Hash128(create)
		return nil
	})
	return digest, err
}
