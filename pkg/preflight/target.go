package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/router"
)

// Without TRIGGER, a table's triggers cannot even be seen.
var targetPrivileges = []string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "INDEX", "REFERENCES", "TRIGGER"}

func (c *checker) checkTargets(ctx context.Context) {
	c.each(len(c.logins), func(i int, f *findings) {
		if l := c.logins[i]; l.target && l.ok() {
			c.checkTargetServer(ctx, l, f)
		}
	})
	nodes := make([][]*router.Node, len(c.targets))
	if c.report.Plan != nil {
		for _, node := range c.report.Plan.Nodes {
			nodes[node.Target] = append(nodes[node.Target], node)
		}
	}
	c.each(len(c.targets), func(i int, f *findings) {
		if !c.targets[i].ok() {
			return
		}
		if err := c.checkDistinct(i); err != nil {
			f.refuse(err)
		} else if len(nodes[i]) > 0 && len(c.targets[i].account.Missing(c.targetNeed(i))) == 0 {
			tables := targetTables{findings: f, job: c.cfg.Name, started: c.options.Started, login: c.targets[i], endpoint: c.cfg.Targets[i].Endpoint}
			f.refuse(tables.endpoint.Explain(tables.check(ctx, nodes[i])))
		}
	})
}

func (c *checker) targetNeed(target int) grants.Need {
	return grants.Need{Database: c.cfg.Targets[target].Endpoint.Database, Privileges: targetPrivileges}
}

func (c *checker) checkTargetServer(ctx context.Context, l *login, f *findings) {
	var needs []grants.Need
	for i, target := range c.targets {
		// Nobody should be told to open a source to writes because of a slip in the config.
		if target == l && c.checkDistinct(i) == nil {
			needs = append(needs, c.targetNeed(i))
		}
	}
	l.require(f, needs...)
	c.hintHistory(l, f)
	if !l.server.LocalInfile {
		f.hint(fmt.Sprintf("the copy to %s is faster with local_infile=ON there", l.endpoint))
	}

	settings := []string{"super_read_only", "read_only", "innodb_read_only"}
	values, err := mysqlconn.Variables(ctx, l.db, settings...)
	f.refuse(l.endpoint.Explain(err))
	if i := slices.IndexFunc(settings, func(name string) bool { return values[name] == "ON" }); i >= 0 {
		c.refuseAtFirst(f, fault.Halt(fmt.Sprintf("target %s is read-only (%s is ON)", l.endpoint, settings[i]),
			"point its url at the primary, or turn "+settings[i]+" off"))
	}
}

// checkDistinct goes by the servers' identities, since one server can have many addresses.
func (c *checker) checkDistinct(target int) error {
	l, ep := c.targets[target], c.cfg.Targets[target].Endpoint
	for i, source := range c.sources {
		if source.ok() && source.server.Identity == l.server.Identity && slices.Contains(c.databases(i), l.fold(ep.Database)) {
			return fault.Halt(fmt.Sprintf("target %s is source %s: the same server and database %q", ep.Name, c.cfg.Sources[i].Name, ep.Database),
				"give the target another database or server")
		}
	}
	for i, other := range c.targets[:target] {
		if other.ok() && other.server.Identity == l.server.Identity && l.sameName(c.cfg.Targets[i].Endpoint.Database, ep.Database) {
			return fault.Halt(fmt.Sprintf("targets %s and %s are the same server and database %q", c.cfg.Targets[i].Name, ep.Name, ep.Database),
				"give each target its own database; if the servers are clones, give them different server_uuid values")
		}
	}
	return nil
}
