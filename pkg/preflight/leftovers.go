package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

const unmatchedTables = "tables"

var leftoverQueries = []struct{ kind, query string }{
	{unmatchedTables, "SELECT table_name FROM information_schema.tables WHERE table_type <> 'VIEW' AND table_schema = ?"},
	{"views", "SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND table_schema = ?"},
	{"routines", "SELECT routine_name FROM information_schema.routines WHERE routine_schema = ?"},
	{"triggers", "SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = ?"},
	{"events", "SELECT event_name FROM information_schema.events WHERE event_schema = ?"},
}

func (c *checker) listLeftovers(ctx context.Context) {
	var f findings
	for _, q := range leftoverQueries {
		var names []string
		for source, l := range c.sources {
			for _, database := range c.databases(source) {
				rows, err := mysqlconn.Strings(ctx, l.db, q.query, database)
				f.refuse(l.endpoint.Explain(err))
				for _, row := range rows {
					name := schema.Name{DB: database, Table: row[0]}
					if q.kind != unmatchedTables || !c.carried(router.Origin{Source: source, Name: name}) {
						names = append(names, name.String())
					}
				}
			}
		}
		c.leave(q.kind, names)
	}
	c.leave("foreign keys", c.droppedForeignKeys())

	for source, l := range c.sources {
		database := c.cfg.Sources[source].Endpoint.Database
		if missing := l.account.Missing(grants.Need{Database: database, Privileges: []string{"TRIGGER", "EVENT", "EXECUTE"}}); len(missing) > 0 {
			f.hint(fmt.Sprintf("the triggers, events and routines of %s are all listed only after: %s", l.endpoint, missing[0]))
		}
	}
	c.add(f)
}

func (c *checker) carried(origin router.Origin) bool {
	table := c.report.Plan.Find(origin)
	return table != nil && (len(table.Placements) > 0 || table.Duplicate) || strings.HasPrefix(origin.Name.Table, "_binsync_")
}

func (c *checker) droppedForeignKeys() []string {
	var names []string
	for _, table := range c.report.Plan.Tables {
		for _, placement := range table.Placements {
			for _, key := range table.Def.ForeignKeys {
				lacks := func(node *router.Node) bool {
					return !slices.ContainsFunc(node.ForeignKeys, func(kept schema.ForeignKey) bool { return kept.Name == key.Name })
				}
				if slices.ContainsFunc(placement.Nodes, lacks) {
					names = append(names, fmt.Sprintf("%s (%s to %s)", key.Name, table.ID, key.Parent.Table))
				}
			}
		}
	}
	return names
}

func (c *checker) leave(kind string, names []string) {
	if len(names) > 0 {
		slices.Sort(names)
		c.report.LeftBehind = append(c.report.LeftBehind, Leftover{kind, slices.Compact(names)})
	}
}
