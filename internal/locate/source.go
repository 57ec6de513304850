package locate

import (
	"context"
	"database/sql"
	"slices"

	"github.com/binsync/binsync/pkg/catalog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

// findOnSource asks each origin in turn, until one has the rows that the key refers to.
func findOnSource(ctx context.Context, cfg *config.Config, table string, values []string) (Answer, error) {
	dbs := make([]*sql.DB, len(cfg.Sources))
	readers := make([]*snapshot.Reader, len(cfg.Sources))
	for i, source := range cfg.Sources {
		dbs[i], readers[i] = source.Endpoint.Open(), snapshot.NewReader(source.Endpoint)
		defer dbs[i].Close()
		defer readers[i].Close()
	}
	inputs, err := catalog.Discover(ctx, cfg, dbs)
	if err != nil {
		return Answer{}, err
	}
	plan, err := router.Build(cfg, inputs)
	if err != nil {
		return Answer{}, err
	}
	t, err := synced(plan, table)
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	for _, origin := range t.Origins {
		answer.Places, err = placesOf(cfg, t, values, func(row []schema.Value) ([]schema.Value, error) {
			return follow(ctx, readers[origin.Source], t.JoinsAt(origin), row)
		})
		if err != nil || !slices.ContainsFunc(answer.Places, func(p Place) bool { return p.Orphan }) {
			break
		}
	}
	return answer, err
}

// follow appends the values that the joins would bring to a row that is not in the table.
func follow(ctx context.Context, reader *snapshot.Reader, joins []schema.Join, row []schema.Value) ([]schema.Value, error) {
	joined := [][]schema.Value{row}
	for _, join := range joins {
		match := make([]schema.Value, len(join.Def.Columns))
		if key := joined[join.From][join.FromColumn]; key != nil {
			var found snapshot.Rows
			q := snapshot.Query{Table: join.Table, Def: join.Def, Columns: []int{join.Column}, In: []schema.Key{schema.Key(nil).Append(key)}}
			if err := reader.Read(ctx, q, &found); err != nil {
				return nil, err
			}
			if len(found.Rows) > 0 {
				match = found.Rows[0].Split(nil)
			}
		}
		joined = append(joined, match)
		for _, column := range join.Select {
			row = append(row, match[column])
		}
	}
	return row, nil
}
