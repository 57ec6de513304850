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
	create, err := c.showCreate(ctx, name)
	digest := xxh3.HashString128(create)
	r.mu.Lock()
	known := r.shapes[name]
	r.mu.Unlock()
	if err != nil || known.def == def && known.create == digest && (known.limits || !limits) {
		return err
	}
	fits := func(live *schema.Table) bool { return live.SameShape(def) && (!limits || def.Admits(live)) }
	collations, err := r.defaultCollations(ctx)
	if err != nil {
		return err
	}
	// The text alone can garble a label or a default, for which Load asks the server.
	if shown, err := schema.Parse(name, create, collations); err != nil || !fits(shown) {
		live, err := schema.Load(ctx, r.db, name)
		if err != nil {
			return err
		}
		if len(live) == 0 || !fits(live[0]) {
			return fmt.Errorf("%s: %w", name, ErrSchemaChanged)
		}
		after, err := c.showCreate(ctx, name)
		if err != nil {
			return err
		}
		if after != create { // the definition that was compared may be neither of the two
			return r.checkShape(ctx, c, name, def, limits)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shapes[name] = knownShape{def, digest, limits}
	return nil
}

func (r *Reader) defaultCollations(ctx context.Context) (schema.Collations, error) {
	if known := r.collations.Load(); known != nil {
		return *known, nil
	}
	collations, err := schema.LoadCollations(ctx, r.db)
	if err == nil {
		r.collations.Store(&collations)
	}
	return collations, err
}

// showCreate leaves out the auto-increment counter.
func (c *conn) showCreate(ctx context.Context, name schema.Name) (text string, err error) {
	c.sql = append(c.sql[:0], "SHOW CREATE TABLE "+name.SQL()...)
	err = c.Query(ctx, c.sql, func(row []byte) error {
		_, rest := schema.Row(row).Next()
		create, _ := rest.Next()
		if at := autoIncrement.FindSubmatchIndex(create); at != nil {
			create = append(create[:at[2]], create[at[3]:]...)
		}
		text = string(create)
		return nil
	})
	return text, err
}
