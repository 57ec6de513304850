package applier

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// Provision makes the nodes of the tables in fresh exist and be empty, checks that every other node
// still fits its table, and sets each node's Def. It follows Claim.
func (a *Applier) Provision(ctx context.Context, plan *router.Plan, fresh map[string]bool) error {
	sites := make([]*site, len(a.targets))
	for i, t := range a.targets {
		sites[i] = &site{Applier: a, target: t, index: i, fresh: fresh}
	}
	for _, node := range plan.Nodes {
		sites[node.Target].nodes = append(sites[node.Target].nodes, node)
	}
	var mu sync.Mutex
	return each(sites, len(sites), func(s *site) error {
		if err := s.provision(ctx); err != nil {
			return s.target.Explain(err)
		}
		mu.Lock()
		defer mu.Unlock()
		return s.adapt()
	})
}

// site is the provisioning of one target.
type site struct {
	*Applier
	target *target
	index  int
	nodes  []*router.Node
	fresh  map[string]bool
	owners map[string]owner
	actual map[string]*schema.Table
}

func (s *site) isFresh(node *router.Node) bool { return s.fresh[node.Placement.Table.ID] }

func (s *site) provision(ctx context.Context) error {
	if err := s.look(ctx); err != nil || len(s.fresh) == 0 {
		return err
	}
	if err := s.Define(ctx, s.index, s.clear); err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(s.nodes), func(n *router.Node) bool { return !s.isFresh(n) || s.find(n) != nil })
	// CREATE TABLE mostly waits for the disk, so the lanes share the work.
	shares := slices.Collect(slices.Chunk(missing, len(missing)/definingLanes+1))
	err := each(shares, definingLanes, func(nodes []*router.Node) error {
		return s.Define(ctx, s.index, func(ctx context.Context, conn *sql.Conn) error { return s.create(ctx, conn, nodes) })
	})
	if err != nil {
		return err
	}
	return s.look(ctx)
}

// spelling is how the server compares a table name.
func (s *site) spelling(table string) string {
	if s.target.server.info.LowerCaseNames {
		return strings.ToLower(table)
	}
	return table
}

func (s *site) find(node *router.Node) *schema.Table { return s.actual[s.spelling(node.Name.Table)] }

func (s *site) look(ctx context.Context) (err error) {
	db := s.target.server.control
	if s.owners, err = readOwners(ctx, db, s.target.Database); err != nil {
		return err
	}
	names := make([]schema.Name, len(s.nodes))
	for i, node := range s.nodes {
		names[i] = node.Name
	}
	tables, err := schema.Load(ctx, db, names...)
	s.actual = make(map[string]*schema.Table, len(tables))
	for _, t := range tables {
		s.actual[s.spelling(t.Name.Table)] = t
	}
	return err
}

// clear removes what an earlier copy of the fresh tables left, and takes their nodes for the job.
func (s *site) clear(ctx context.Context, conn *sql.Conn) error {
	for name, o := range s.owners {
		if o.job != s.Job || !s.fresh[o.sourceTable] {
			continue
		}
		statement := "TRUNCATE TABLE "
		if o.created {
			statement = "DROP TABLE IF EXISTS "
			delete(s.actual, s.spelling(name))
		}
		if _, err := conn.ExecContext(ctx, statement+s.target.table(name)); err != nil && !absent(err) { //nolint:gosec // a quoted name
			return err
		}
		if _, err := conn.ExecContext(ctx, "DELETE FROM "+s.target.table(ownersTable)+" WHERE name = ?", []byte(name)); err != nil { //nolint:gosec // a quoted name
			return err
		}
		delete(s.owners, name)
	}
	for _, node := range s.nodes {
		if s.isFresh(node) {
			if err := s.take(ctx, conn, node); err != nil {
				return err
			}
		}
	}
	_, err := conn.ExecContext(ctx, "COMMIT")
	return err
}

func (s *site) take(ctx context.Context, conn *sql.Conn, node *router.Node) error {
	if o, taken := s.owners[node.Name.Table]; taken {
		return fault.Halt(fmt.Sprintf("table %s on target %s already receives %s in job %s", node.Name, s.target.Name, o.sourceTable, o.job),
			"place this table under another name, or end that job with `binsync abort`")
	}
	exists := s.find(node) != nil
	if exists {
		var filled bool
		if err := conn.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+node.Name.SQL()+")").Scan(&filled); err != nil {
			return err
		}
		if filled {
			return fault.Halt(fmt.Sprintf("table %s on target %s holds rows that this job did not write", node.Name, s.target.Name),
				"empty or drop it yourself, or choose another target")
		}
	}
	return s.target.own(ctx, conn, node.Name.Table, owner{s.Job, node.Placement.Table.ID, !exists})
}

func (s *site) create(ctx context.Context, conn *sql.Conn, nodes []*router.Node) error {
	for _, node := range nodes {
		options := schema.CreateOptions{Name: node.Name, Server: s.target.server.info, ForeignKeys: node.ForeignKeys, Suffix: node.Suffix}
		if s.DeferAbove > 0 && node.Placement.Table.Def.EstimatedRows > s.DeferAbove {
			options.Without = deferrable(node)
		}
		statement, err := node.Placement.Def.CreateSQL(options)
		if err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return s.explainCreate(ctx, node, err)
		}
	}
	return nil
}

func (s *site) explainCreate(ctx context.Context, node *router.Node, err error) error {
	if !Rejected(err) {
		return err
	}
	// Giving the name up lets the operator's own table stay.
	_, _ = s.target.server.control.ExecContext(ctx, "UPDATE "+s.target.table(ownersTable)+" SET created = FALSE WHERE name = ?", []byte(node.Name.Table)) //nolint:gosec // a quoted name
	return fault.Halt(fmt.Sprintf("target %s refused to create table %s: %v", s.target.Name, node.Name, err),
		"create the table there yourself, in a form that this server accepts, then run `binsync resume`")
}

// deferrable lists the indexes that nothing needs during the copy. Refreshes find a table's rows on
// the targets by the columns that cascade or that a rule joins on.
func deferrable(node *router.Node) []string {
	p := node.Placement
	needed := slices.Clone(node.ForeignKeys)
	for _, fk := range p.Def.ForeignKeys {
		if fk.Cascades() {
			needed = append(needed, fk)
		}
	}
	for _, join := range p.Table.Joins {
		if join.From == 0 {
			needed = append(needed, schema.ForeignKey{Columns: []string{p.Def.Columns[p.Column(join.FromColumn)].Name}})
		}
	}
	return p.Def.Deferrable(needed)
}

func (s *site) adapt() error {
	var problems []error
	for _, node := range s.nodes {
		actual, id := s.find(node), node.Placement.Table.ID
		if actual == nil {
			return fault.Halt(fmt.Sprintf("table %s is gone from target %s", node.Name, s.target.Name), "run `binsync recopy "+id+"`")
		}
		def, err := schema.Adapt(node.Placement.Def, actual)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		node.Def = def
		if s.owners[node.Name.Table].created {
			s.unbuilt[node] = slices.DeleteFunc(node.Placement.Def.Deferrable(nil), func(name string) bool {
				return slices.ContainsFunc(actual.Indexes, func(i schema.Index) bool { return strings.EqualFold(i.Name, name) })
			})
		}
	}
	return errors.Join(problems...)
}
