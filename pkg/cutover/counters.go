package cutover

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Counters carries the auto-increment counters from the side that is left to the other, whose own
// follow only the rows that survive.
type Counters struct {
	from, to *Side
	// ceilings holds, by table ID, the greatest value of each auto-increment column.
	ceilings map[string]uint64
	// toName gives the present name of a table of to.
	toName func(schema.Name) schema.Name

	first   map[string]uint64
	firstAt time.Time
	raised  map[Table]uint64
}

// NewCounters takes a first reading. toFenced says whether the receiving side is fenced.
func NewCounters(ctx context.Context, plan *router.Plan, from, to *Side, toFenced bool) (*Counters, error) {
	c := &Counters{from: from, to: to, ceilings: map[string]uint64{}, toName: unfenced, firstAt: time.Now()}
	if toFenced {
		c.toName = to.layout.Fenced
	}
	for _, t := range plan.Tables {
		if column := autoIncrement(t.Def); column != nil && len(t.Placements) > 0 {
			c.ceilings[t.ID] = ceiling(column)
		}
	}
	var err error
	if c.raised, err = c.read(ctx, to, c.toName); err == nil {
		c.first, err = c.highest(ctx, unfenced)
	}
	return c, err
}

func autoIncrement(def *schema.Table) *schema.Column {
	if i := slices.IndexFunc(def.Columns, func(c schema.Column) bool { return c.AutoIncrement }); i >= 0 {
		return &def.Columns[i]
	}
	return nil
}

func ceiling(column *schema.Column) uint64 {
	unused := map[string]int{"tinyint": 56, "smallint": 48, "mediumint": 40, "int": 32}[column.DataType]
	if !column.Unsigned {
		unused++
	}
	return math.MaxUint64 >> unused
}

// Anticipate raises the counters before the fence, past where the growth since the first reading
// leads within the given time. Most need no statement during the pause then.
func (c *Counters) Anticipate(ctx context.Context, within time.Duration) error {
	next, err := c.highest(ctx, unfenced)
	if err != nil {
		return err
	}
	for id, now := range next {
		growth := float64(now-min(now, c.first[id])) * float64(within) / float64(time.Since(c.firstAt))
		next[id] += uint64(min(growth, float64(c.ceilings[id]-min(now, c.ceilings[id]))/1000))
	}
	return c.raise(ctx, next)
}

// Carry raises the counters that are below those of the fenced side.
func (c *Counters) Carry(ctx context.Context) error {
	next, err := c.highest(ctx, c.from.layout.Fenced)
	if err != nil {
		return err
	}
	return c.raise(ctx, next)
}

func (c *Counters) highest(ctx context.Context, named func(schema.Name) schema.Name) (map[string]uint64, error) {
	counters, err := c.read(ctx, c.from, named)
	highest := map[string]uint64{}
	for id := range c.ceilings {
		for _, t := range c.from.tables[id] {
			highest[id] = max(highest[id], counters[t])
		}
	}
	return highest, err
}

// read returns the counters of a side's tables that have one.
func (c *Counters) read(ctx context.Context, s *Side, named func(schema.Name) schema.Name) (map[Table]uint64, error) {
	var mu sync.Mutex
	all := map[Table]uint64{}
	err := s.each(func(h *host) error {
		if err := h.connect(ctx); err != nil {
			return err
		}
		counters := map[Table]uint64{}
		for _, t := range c.on(s, h) {
			next, err := h.counter(ctx, named(t.Name))
			if err != nil {
				return err
			}
			counters[t.Table] = next
		}
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(all, counters)
		return nil
	})
	return all, err
}

type counted struct {
	Table
	id string
}

func (c *Counters) on(s *Side, h *host) []counted {
	var tables []counted
	for id := range c.ceilings {
		for _, t := range s.tables[id] {
			if s.byName[t.Server] == h {
				tables = append(tables, counted{t, id})
			}
		}
	}
	return tables
}

// counter returns the next id of a table. The host is connected.
func (h *host) counter(ctx context.Context, name schema.Name) (uint64, error) {
	var next uint64
	err := h.ddl.QueryRowContext(ctx, "SELECT COALESCE(auto_increment, 1) FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
		name.DB, name.Table).Scan(&next)
	if err != nil {
		return 0, fmt.Errorf("reading the auto-increment counter of %s: %w", name, err)
	}
	return next, nil
}

func (c *Counters) raise(ctx context.Context, next map[string]uint64) error {
	var mu sync.Mutex
	return c.to.each(func(h *host) error {
		for _, t := range c.on(c.to, h) {
			mu.Lock()
			have := c.raised[t.Table]
			mu.Unlock()
			if have >= next[t.id] {
				continue
			}
			err := h.define(ctx, fmt.Sprintf("%sALTER TABLE %s AUTO_INCREMENT = %d", ownMark, c.toName(t.Name).SQL(), next[t.id]))
			if err != nil {
				return fmt.Errorf("raising the auto-increment counter of %s: %w", t.Name, err)
			}
			mu.Lock()
			c.raised[t.Table] = next[t.id]
			mu.Unlock()
		}
		return nil
	})
}

// Analyze refreshes the tables' statistics, so that the first queries get good plans.
func (s *Side) Analyze(ctx context.Context) error {
	return s.each(func(h *host) error {
		for _, name := range h.tables {
			rows, err := mysqlconn.Strings(ctx, h.db, "ANALYZE TABLE "+name.SQL())
			if err != nil {
				return err
			}
			for _, row := range rows {
				if kind, text := row[2], row[3]; kind == "error" || kind == "Error" {
					return fmt.Errorf("analysing %s: %s", name, text)
				}
			}
		}
		return nil
	})
}
