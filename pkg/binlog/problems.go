package binlog

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/canal"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Problems lists what keeps the log from carrying every change to the given databases, or this user
// from following it. It changes nothing.
func (s *Source) Problems(ctx context.Context, databases []string) []error {
	server, err := mysqlconn.Inspect(ctx, s.db)
	if err != nil {
		return []error{s.endpoint.Explain(err)}
	}
	v, err := mysqlconn.Variables(ctx, s.db, "binlog_row_image", "binlog_row_value_options", "log_slave_updates", "log_replica_updates")
	if err != nil {
		return []error{s.endpoint.Explain(err)}
	}
	problems := []error{s.checkFormat(ctx, server)}
	if image := v["binlog_row_image"]; image != "FULL" {
		problems = append(problems, s.wrongSetting("binlog_row_image", "is "+image, "FULL"))
	}
	if options := v["binlog_row_value_options"]; options != "" {
		problems = append(problems, s.wrongSetting("binlog_row_value_options", "is "+options, ""))
	}
	status, err := s.logStatus(ctx, server)
	problems = append(problems, err)
	if err == nil {
		_, _, err := s.fileStart(ctx, server, status["File"])
		problems = append(problems, err)
		for _, database := range databases {
			problems = append(problems, s.checkFilters(server, status, database))
		}
		if v["log_slave_updates"] != "ON" && v["log_replica_updates"] != "ON" {
			problems = append(problems, s.checkNotReplica(ctx, server))
		}
	}
	if !server.MariaDB && !server.GTID {
		problems = append(problems, s.checkFlush(ctx), s.checkXA(ctx, server))
	}
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	for i, err := range problems {
		problems[i] = s.endpoint.Explain(err)
	}
	return problems
}

func (s *Source) wrongSetting(name, state, want string) error {
	return fault.Halt(fmt.Sprintf("%s %s on %s, so the binlog does not hold whole rows", name, state, s.endpoint),
		fmt.Sprintf("SET GLOBAL %s = '%s', set it in the server's configuration too (RDS and Aurora: the parameter group; "+
			"Cloud SQL: the database flags), and reconnect the application", name, want))
}

// checkFormat opens the source with canal, which logs in as a stream does and insists on row format.
func (s *Source) checkFormat(ctx context.Context, server mysqlconn.Server) error {
	ctx, cancel := context.WithTimeout(ctx, s.endpoint.Patience())
	defer cancel()
	tlsConfig, err := s.endpoint.ResolveTLS(ctx)
	if err != nil {
		return err
	}
	c, err := canal.NewCanal(&canal.Config{
		Addr: s.endpoint.Address, User: s.endpoint.User, Password: string(s.endpoint.Password), TLSConfig: tlsConfig,
		Flavor: flavor(server), ServerID: spareServerID(), EventCacheCount: 1, Logger: slog.New(slog.DiscardHandler),
		// canal has no timeouts, and leaves its connection open when it refuses a source.
		Dialer: func(context.Context, string, string) (net.Conn, error) {
			socket, err := mysqlconn.Dial(ctx, s.endpoint.Network, s.endpoint.Address)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = socket.Close() })
			}
			return socket, err
		},
	})
	switch {
	case err == nil:
		c.Close()
	case strings.Contains(err.Error(), "must ROW format"):
		return s.wrongSetting("binlog_format", "is not ROW", "ROW")
	}
	return err
}

func (s *Source) checkFilters(server mysqlconn.Server, status map[string]string, database string) error {
	lists := func(column string) bool {
		return slices.ContainsFunc(strings.Split(status[column], ","), func(listed string) bool {
			return listed == database || server.LowerCaseNames && strings.EqualFold(listed, database)
		})
	}
	// The server looks at binlog-ignore-db only if there is no binlog-do-db.
	if lists("Binlog_Do_DB") || status["Binlog_Do_DB"] == "" && !lists("Binlog_Ignore_DB") {
		return nil
	}
	return fault.Halt(fmt.Sprintf("a binlog filter on %s leaves out database %s", s.endpoint, database),
		"remove binlog-do-db and binlog-ignore-db from the server's configuration and restart it")
}

func (s *Source) checkNotReplica(ctx context.Context, server mysqlconn.Server) error {
	statement, privilege := "SHOW SLAVE STATUS", "REPLICATION CLIENT"
	if server.MariaDB {
		statement, privilege = "SHOW ALL SLAVES STATUS", "SLAVE MONITOR"
	} else if server.Number >= 80022 {
		statement = "SHOW REPLICA STATUS"
	}
	channels, err := mysqlconn.Show(ctx, s.db, statement)
	if err != nil || len(channels) == 0 {
		return s.needs(err, privilege, "to see whether it is a replica that does not log its updates")
	}
	return fault.Halt(fmt.Sprintf("%s is a replica that does not write replicated changes to its binlog", s.endpoint),
		"use its primary as the source, or restart it with log_replica_updates (log_slave_updates) on")
}

// checkFlush tries a flush that needs the same privilege as FLUSH BINARY LOGS and makes no file.
func (s *Source) checkFlush(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, "FLUSH LOCAL ENGINE LOGS")
	return s.needs(err, "RELOAD", withoutGTIDs)
}

const withoutGTIDs = "to find a safe position while gtid_mode is off"

// needs names the privilege behind a denied statement.
func (s *Source) needs(err error, privilege, purpose string) error {
	if mysqlconn.Code(err) == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		return s.lacksPrivilege(privilege, purpose)
	}
	return err
}
