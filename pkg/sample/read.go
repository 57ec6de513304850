package sample

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

const (
	// rowsPerTable is the size of a sample. A smaller table is read whole.
	rowsPerTable = 5000
	probes       = 25
	bytesPerRead = 8 << 20
)

// stratum is a run of consecutive rows, each of which stands for weight rows of the table.
type stratum struct {
	tally
	weight float64
}

// originReader samples one origin of a table.
type originReader struct {
	reader *snapshot.Reader
	table  *router.Table
	query  snapshot.Query
	rows   snapshot.Rows
}

// read returns the origin's strata, and whether they hold all its rows.
func (o *originReader) read(ctx context.Context) ([]stratum, bool, error) {
	origins := len(o.table.Origins)
	o.query.Limit, o.query.MaxBytes = max(rowsPerTable/origins, 10*probes), bytesPerRead
	if err := o.reader.Read(ctx, o.query, &o.rows); err != nil {
		return nil, false, err
	}
	strata := []stratum{{count(o.table, o.rows.Rows), 1}}
	if !o.rows.More {
		return strata, true, nil
	}
	size := max(float64(o.table.Def.EstimatedRows)/float64(origins), float64(len(o.rows.Rows)))
	if def := o.table.Def; def.Columns[def.Key[0]].Kind == schema.Int {
		spread, err := o.probe(ctx)
		if err != nil {
			return nil, false, err
		}
		if len(spread) > 0 {
			strata = spread
		}
	}
	total := 0.0
	for _, s := range strata {
		total += s.weight * float64(s.rows)
	}
	for i := range strata {
		strata[i].weight *= size / total
	}
	return strata, false, nil
}

// probe reads the first rows of equal parts of an integer key's range, since old and new rows often
// differ. A part's weight follows from how far its rows reached.
func (o *originReader) probe(ctx context.Context) ([]stratum, error) {
	bound, err := o.reader.Bound(ctx, o.query.Table, o.query.Def)
	if err != nil || bound == nil {
		return nil, err
	}
	last, _ := bound.Next()
	one, high := decimal.NewFromInt(1), number(last)
	low := o.leadingKey(o.rows.Rows[0]).Sub(one)
	width := high.Sub(low).Div(decimal.NewFromInt(probes)).Ceil()

	byLeadingColumn := *o.query.Def
	byLeadingColumn.Key = byLeadingColumn.Key[:1]
	q := o.query
	q.Def, q.Limit = &byLeadingColumn, q.Limit/probes
	var strata []stratum
	for from := low; from.LessThan(high); from = from.Add(width) {
		q.Through = schema.Key(nil).Append([]byte(decimal.Min(from.Add(width), high).String()))
		if err := o.reader.Read(ctx, q, &o.rows); err != nil {
			return nil, err
		}
		q.After = q.Through
		if len(o.rows.Rows) == 0 {
			continue
		}
		s := stratum{count(o.table, o.rows.Rows), 1}
		if o.rows.More {
			s.weight = width.Div(o.leadingKey(o.rows.Rows[len(o.rows.Rows)-1]).Sub(from)).InexactFloat64()
		}
		strata = append(strata, s)
	}
	return strata, nil
}

func (o *originReader) leadingKey(row schema.Row) decimal.Decimal {
	return number(row.Split(nil)[o.query.Def.Key[0]])
}

func number(v schema.Value) decimal.Decimal { return decimal.RequireFromString(string(v)) }
