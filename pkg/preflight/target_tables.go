package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/applier"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// targetTables checks the tables that already exist in one target database.
type targetTables struct {
	*findings
	job      string
	started  bool
	login    *login
	endpoint mysqlconn.Endpoint
}

func (t targetTables) check(ctx context.Context, nodes []*router.Node) error {
	wanted := make(map[string]*router.Node, len(nodes))
	for _, node := range nodes {
		wanted[t.login.fold(node.Name.Table)] = node
	}
	existing, err := t.query(ctx, "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = ? ORDER BY 1")
	if err != nil || len(existing) == 0 {
		return err
	}
	owned, err := applier.Owned(ctx, t.login.db, t.endpoint.Database)
	if err != nil {
		return err
	}
	owners := make(map[string]string, len(owned))
	for table, job := range owned {
		owners[t.login.fold(table)] = job
	}

	var fresh []schema.Name
	foreign := map[string][]string{}
	for _, row := range existing {
		name, owner := schema.Name{DB: t.endpoint.Database, Table: row[0]}, owners[t.login.fold(row[0])]
		switch {
		case wanted[t.login.fold(name.Table)] == nil, owner == t.job && t.started:
		case row[1] == "VIEW":
			t.refuse(fault.Halt(fmt.Sprintf("on target %s, %s is a view", t.endpoint.Name, name), "drop the view, or rename the table in the config"))
		case owner != "" && owner != t.job:
			foreign[owner] = append(foreign[owner], name.Table)
		default:
			fresh = append(fresh, name)
		}
	}
	for _, job := range slices.Sorted(maps.Keys(foreign)) {
		t.refuse(fault.Halt(fmt.Sprintf("on target %s, job %q already writes %s", t.endpoint.Name, job, Some(foreign[job])),
			"exclude those tables from this job, or end that job with `binsync abort` and empty them"))
	}
	if err := t.checkFresh(ctx, fresh, wanted, owners); err != nil {
		return err
	}
	return t.checkTriggers(ctx, wanted)
}

func (t targetTables) query(ctx context.Context, query string) ([][]string, error) {
	return mysqlconn.Strings(ctx, t.login.db, query, t.login.fold(t.endpoint.Database))
}

// checkFresh checks tables that the job has yet to take over: they must be empty and fit the rows.
func (t targetTables) checkFresh(ctx context.Context, names []schema.Name, wanted map[string]*router.Node, owners map[string]string) error {
	filled, err := t.filled(ctx, names)
	if err != nil || len(names) == 0 {
		return err
	}
	if len(filled) > 0 {
		remedy := "binsync never overwrites rows that it did not write: empty those tables or use another database"
		if slices.ContainsFunc(names, func(n schema.Name) bool { return owners[t.login.fold(n.Table)] == t.job }) {
			remedy = "an earlier job of this name wrote them: restore its state_dir, or run `binsync recopy` if that is lost"
		}
		t.refuse(fault.Halt(fmt.Sprintf("target %s is not empty: there are rows in %s", t.endpoint.Name, Some(filled)), remedy))
	}
	actual, err := schema.Load(ctx, t.login.db, names...)
	for _, table := range actual {
		_, misfit := schema.Adapt(wanted[t.login.fold(table.Name.Table)].Def, table)
		for _, problem := range fault.List(misfit) {
			if f, ok := fault.As(problem); ok {
				problem = fault.Halt("target "+t.endpoint.Name+": "+f.Cause, f.Remedy)
			}
			t.refuse(problem)
		}
	}
	return err
}

func (t targetTables) filled(ctx context.Context, names []schema.Name) ([]string, error) {
	const perQuery = 50
	var filled []string
	for batch := range slices.Chunk(names, perQuery) {
		probes := make([]string, len(batch))
		for i, name := range batch {
			probes[i] = "EXISTS(SELECT 1 FROM " + name.SQL() + ")"
		}
		rows, err := mysqlconn.Strings(ctx, t.login.db, "SELECT "+strings.Join(probes, ", "))
		if err != nil {
			return nil, err
		}
		for i, exists := range rows[0] {
			if exists == "1" {
				filled = append(filled, batch[i].String())
			}
		}
	}
	return filled, nil
}

func (t targetTables) checkTriggers(ctx context.Context, wanted map[string]*router.Node) error {
	triggers, err := t.query(ctx, "SELECT event_object_table, trigger_name FROM information_schema.triggers WHERE event_object_schema = ? ORDER BY 1, 2")
	for _, row := range triggers {
		if wanted[t.login.fold(row[0])] != nil {
			t.refuse(fault.Halt(fmt.Sprintf("on target %s, table %s has trigger %s, which would repeat what the source's triggers did", t.endpoint.Name, row[0], row[1]),
				"create it after the cutover; until then: DROP TRIGGER "+schema.Name{DB: t.endpoint.Database, Table: row[1]}.SQL()+";"))
		}
	}
	return err
}
