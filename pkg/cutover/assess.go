package cutover

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/status"
)

// Assessment is a report with what the cutover needs to go ahead.
type Assessment struct {
	Report
	Layout Layout
	// Inputs are the targets' tables, as the reverse stream will read them.
	Inputs []router.Input
	// LongTransactions are open now, and may hold the fence up.
	LongTransactions []string

	cfg                  *config.Config
	checked              *preflight.Report
	plan                 *router.Plan
	old, new             *Side
	problems, noRollback []error
}

// Assess looks at what a cutover of a job that passed preflight would meet. It changes nothing, and
// works before the targets' tables exist. Its error is a failure to look.
func Assess(ctx context.Context, cfg *config.Config, checked *preflight.Report) (*Assessment, error) {
	a := &Assessment{cfg: cfg, checked: checked, plan: checked.Plan}
	a.Layout.External = cfg.Cutover.Fence == config.FenceExternal
	err := a.lay(ctx)
	if err != nil {
		return nil, err
	}
	if a.old, err = a.Layout.OldSide(cfg); err != nil {
		return nil, err
	}
	defer a.old.Close()
	if a.new, err = a.Layout.NewSide(cfg); err != nil {
		return nil, err
	}
	defer a.new.Close()
	for _, check := range []func(context.Context) error{a.checkSources, a.checkIDs, a.checkTargets, a.checkReverse, a.findCrossings} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	a.Problems, a.NoRollback = status.ProblemsOf(errors.Join(a.problems...)), status.ProblemsOf(errors.Join(a.noRollback...))
	a.Lacks = slices.Concat(checked.LeftBehind, a.localUniqueKeys())
	if !a.Layout.External {
		a.Lift, a.LongTransactions = a.old.liftScripts(), a.old.LongTransactions(ctx)
	}
	return a, nil
}

// Refusal returns what stands in the way of the cutover.
func (a *Assessment) Refusal(oneWay bool) error {
	if oneWay {
		return errors.Join(a.problems...)
	}
	return errors.Join(slices.Concat(a.problems, a.noRollback)...)
}

// lay lists the tables of both sides.
func (a *Assessment) lay(ctx context.Context) error {
	old, placed := map[string][]Table{}, map[string][]Table{}
	a.Layout.Old, a.Layout.New = old, placed
	var global []*router.Table
	for _, t := range a.plan.Tables {
		if len(t.Placements) == 0 {
			continue
		}
		for _, origin := range t.Origins {
			old[t.ID] = append(old[t.ID], Table{a.cfg.Sources[origin.Source].Name, origin.Name})
		}
		if slices.ContainsFunc(t.Placements, func(p *router.Placement) bool { return p.Spec.Global }) {
			global = append(global, t)
		}
	}
	for _, node := range a.plan.Nodes {
		id := node.Placement.Table.ID
		placed[id] = append(placed[id], Table{a.cfg.Targets[node.Target].Name, node.Name})
	}
	// A global table is read from one source, and written to on all.
	for i, source := range a.cfg.Sources {
		db := source.Endpoint.Open()
		tables, err := schema.List(ctx, db, source.Endpoint.Database)
		_ = db.Close()
		if err != nil {
			return source.Endpoint.Explain(err)
		}
		for _, t := range global {
			if name := t.Origins[0].Name.Table; t.ID == name && t.Origins[0].Source != i && slices.Contains(tables, name) {
				old[t.ID] = append(old[t.ID], Table{source.Name, schema.Name{DB: source.Endpoint.Database, Table: name}})
			}
		}
	}
	return nil
}

func inspect(ctx context.Context, db *sql.DB) (mysqlconn.Server, *grants.Account, error) {
	server, err := mysqlconn.Inspect(ctx, db)
	if err != nil {
		return server, nil, err
	}
	account, err := grants.Read(ctx, db, server)
	return server, account, err
}

func (h *host) needs(privileges ...string) []grants.Need {
	var needs []grants.Need
	for _, database := range h.databases() {
		needs = append(needs, grants.Need{Database: database, Privileges: privileges})
	}
	return needs
}

func (h *host) lacks(account *grants.Account, purpose string, needs ...grants.Need) error {
	missing := account.Missing(needs...)
	if len(missing) == 0 {
		return nil
	}
	return fault.Halt(fmt.Sprintf("user %q lacks privileges on %s %s", h.User, h, purpose), "run this there as an administrator:\n"+strings.Join(missing, "\n"))
}

// seesXA requires what AwaitXA needs.
func (h *host) seesXA(server mysqlconn.Server, account *grants.Account) error {
	if server.MariaDB || server.Number < 80000 {
		return nil
	}
	return h.lacks(account, "to see XA transactions that could pass a fence", grants.Need{Privileges: []string{"XA_RECOVER_ADMIN"}})
}

func (a *Assessment) checkSources(ctx context.Context) error {
	for _, h := range a.old.hosts {
		if err := a.checkSource(ctx, h); err != nil {
			return h.Explain(err)
		}
	}
	return nil
}

func (a *Assessment) checkSource(ctx context.Context, h *host) error {
	server, account, err := inspect(ctx, h.db)
	if err != nil {
		return err
	}
	reverse := []string{"INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "TRIGGER"}
	a.problems = append(a.problems, h.seesXA(server, account))
	if !a.Layout.External {
		a.problems = append(a.problems, h.lacks(account, "to set the fence", h.needs("INSERT", "CREATE", "DROP", "ALTER")...), a.checkNamesFree(ctx, h))
	}
	a.noRollback = append(a.noRollback, h.lacks(account, "for the reverse stream", h.needs(reverse...)...))
	if err := a.checkPrimary(ctx, h); err != nil {
		return err
	}
	triggers, err := h.triggers(ctx, unfenced)
	if len(triggers) > 0 {
		note := fmt.Sprintf("the triggers on %s are dropped after the switch, so that they do not fire twice, and a rollback puts them back", h)
		if !account.Has("SUPER", schema.Name{}) {
			note += "; on most servers, " + triggerRemedy
		}
		a.Notes = append(a.Notes, note)
	}
	return err
}

func (a *Assessment) checkNamesFree(ctx context.Context, h *host) error {
	exists, err := h.look(ctx)
	if err != nil {
		return h.Explain(err)
	}
	for _, name := range h.tables {
		if exists(fenced(name)) {
			return fault.Halt(fmt.Sprintf("%s has a table %s from another cutover, and the fence needs that name", h, fenced(name)), "drop or rename it")
		}
	}
	return nil
}
