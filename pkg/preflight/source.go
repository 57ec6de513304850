package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

const shortRetention = 24 * time.Hour

// RetentionRemedy says how to keep binlogs longer, on any kind of server.
const RetentionRemedy = "raise binlog_expire_logs_seconds (5.7: expire_logs_days); " +
	"on RDS and Aurora, CALL mysql.rds_set_configuration('binlog retention hours', 168); " +
	"on Cloud SQL and Azure, raise the log retention in the instance's settings"

// BinlogPrivileges are the global privileges that following a server's binlog takes.
func BinlogPrivileges(server mysqlconn.Server) []string {
	privileges := []string{"REPLICATION SLAVE", "REPLICATION CLIENT"}
	switch {
	case server.MariaDB:
		return append(privileges, "REPLICA MONITOR")
	case server.GTID:
		return privileges
	case server.Number < 80000:
		return append(privileges, "RELOAD")
	default:
		return append(privileges, "RELOAD", "XA_RECOVER_ADMIN")
	}
}

// canRead accepts SELECT on single tables only if the config has no pattern, since a pattern would
// silently miss the tables that the account cannot see.
func (c *checker) canRead(source int, database string) bool {
	account := c.sources[source].account
	return account.Has("SELECT", schema.Name{DB: database}) || !slices.ContainsFunc(c.cfg.Tables, func(t config.Table) bool {
		return !t.Exclude && !account.Has("SELECT", schema.Name{DB: database, Table: t.Name})
	})
}

func (c *checker) checkReadable(ctx context.Context, source int, f *findings) {
	l, ep := c.sources[source], c.cfg.Sources[source].Endpoint
	if !l.ok() || !c.canRead(source, ep.Database) {
		return
	}
	found, err := mysqlconn.Strings(ctx, l.db, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", l.fold(ep.Database))
	if err == nil && len(found) == 0 {
		err = fault.Config(fmt.Sprintf("source %s has no database %q", ep, ep.Database), "correct the database in its url")
	}
	f.refuse(ep.Explain(err))
}

// databases lists those that the job reads on a source.
func (c *checker) databases(source int) []string {
	databases := []string{c.sources[source].fold(c.cfg.Sources[source].Endpoint.Database)}
	for _, input := range c.report.Inputs {
		for _, origin := range input.Origins {
			if database := c.sources[source].fold(origin.Name.DB); origin.Source == source && !slices.Contains(databases, database) {
				databases = append(databases, database)
			}
		}
	}
	return databases
}

func (c *checker) checkSource(ctx context.Context, source int, f *findings) {
	l, ep := c.sources[source], c.cfg.Sources[source].Endpoint
	if !l.ok() {
		return
	}
	needs := []grants.Need{{Privileges: BinlogPrivileges(l.server)}}
	for _, database := range c.databases(source) {
		if !c.canRead(source, database) {
			needs = append(needs, grants.Need{Database: database, Privileges: []string{"SELECT"}})
		}
	}
	granted := l.require(f, needs...)
	c.hintHistory(l, f)
	if !l.server.MariaDB && !l.server.GTID {
		f.hint(fmt.Sprintf("source %s has GTIDs off: binsync runs FLUSH BINARY LOGS to find a safe starting point, "+
			"and cannot follow a failover", ep.Name))
	}

	log, err := binlog.Connect(ctx, ep)
	if err != nil {
		f.refuse(ep.Explain(err))
		return
	}
	defer log.Close()
	problems := log.Problems(ctx, c.databases(source))
	if !granted {
		// These would name, one by one, the privileges that are already listed.
		problems = slices.DeleteFunc(problems, func(err error) bool { return strings.Contains(err.Error(), "GRANT") })
	}
	f.refuse(problems...)
	if retention, err := log.Retention(ctx); err != nil {
		f.warn(fmt.Sprintf("cannot tell how long source %s keeps its binlog: %v", ep.Name, err))
	} else if retention > 0 && retention < shortRetention {
		f.warn(fmt.Sprintf("source %s keeps its binlog for only %s, so a longer pause or halt means copying again: %s",
			ep.Name, retention, RetentionRemedy))
	}
}

func (c *checker) hintHistory(l *login, f *findings) {
	if missing := l.account.Missing(grants.Need{Privileges: []string{"PROCESS"}}); c.cfg.Throttle.HistoryLength > 0 && len(missing) > 0 {
		f.hint("the copy can also back off on a server's InnoDB history length, after: " + missing[0])
	}
}
