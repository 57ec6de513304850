package cutover

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// NoWayBack is the remedy for whatever stops the reverse stream for good.
const NoWayBack = "undo that and run `binsync resume`; if it cannot be undone, no rollback is possible and `binsync finish` ends the job"

// Migrator is the engine.Migrator of the reverse stream, which alters no old table. It lets a statement
// pass if the table still has its shape, and has the table compared if rows may have changed.
type Migrator struct {
	// Config is Reverse.Config.
	Config *config.Config
}

// mayRewrite errs towards yes.
var mayRewrite = regexp.MustCompile(`(?i)\b(MODIFY|CHANGE|CONVERT|COLUMN|RENAME|FOREIGN)\b`)

// Migrate implements engine.Migrator.
func (m Migrator) Migrate(ctx context.Context, s *checkpoint.Statement, progress *checkpoint.Progress) (*checkpoint.Migration, error) {
	scanned, err := scan(&s.Logged)
	unclear := err != nil || len(scanned.Writes) == 0
	alter := scanned.Alter
	keepsRows := scanned.Verb == sqlscan.CreateTable && scanned.IfNotExists || scanned.Verb == sqlscan.AlterTable && !mayRewrite.Match(s.Logged.SQL) &&
		!alter.MovesRows && len(alter.EmptiedPartitions)+len(alter.DroppedColumns) == 0

	tables := slices.Clone(progress.Tables)
	for i, t := range tables {
		for _, origin := range t.Input.Origins {
			named := slices.ContainsFunc(scanned.Writes, func(name schema.Name) bool {
				return router.Origin{Source: s.Source, Name: name}.Folded() == origin.Folded()
			})
			if t.Rule == "" || origin.Source != s.Source || !named && !unclear {
				continue
			}
			if err := m.unchanged(ctx, s, t, origin); err != nil {
				return nil, err
			}
			stale := *t
			stale.Stale = checkpoint.RowsMissing
			tables[i] = &stale
		}
	}
	if keepsRows && !unclear || slices.Equal(tables, progress.Tables) {
		return nil, nil //nolint:nilnil // the statement changes nothing
	}
	return &checkpoint.Migration{Tables: tables}, nil
}

func (m Migrator) unchanged(ctx context.Context, s *checkpoint.Statement, t *checkpoint.Table, origin router.Origin) error {
	endpoint := m.Config.Sources[origin.Source].Endpoint
	db := endpoint.Open()
	defer func() { _ = db.Close() }()
	live, err := schema.Load(ctx, db, origin.Name)
	if err != nil {
		return endpoint.Explain(err)
	}
	if len(live) == 1 && live[0].SameShape(t.Input.Def) && slices.Equal(cascades(live[0]), cascades(t.Input.Def)) {
		return nil
	}
	return fault.Halt(fmt.Sprintf("table %s on target %s no longer has the columns and keys of the old table, after %.200q", origin.Name, endpoint.Name, s.Logged.SQL), NoWayBack)
}

// cascades describes the foreign keys that change rows, in words that are the same on every shard.
func cascades(def *schema.Table) []string {
	var keys []string
	for _, fk := range def.ForeignKeys {
		if fk.Cascades() {
			keys = append(keys, fmt.Sprint(fk.Columns, fk.ParentColumns, fk.OnDelete, "/", fk.OnUpdate))
		}
	}
	slices.Sort(keys)
	return keys
}
