package binlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Source is a server whose log can be followed. It is safe for concurrent use.
type Source struct {
	endpoint mysqlconn.Endpoint
	db       *sql.DB

	mu        sync.Mutex
	visible   Position // the last result of Visible
	undecided undecidedXA
}

// Connect logs in to a source.
func Connect(ctx context.Context, endpoint mysqlconn.Endpoint) (*Source, error) {
	s := &Source{endpoint: endpoint, db: endpoint.Open()}
	if err := s.db.PingContext(ctx); err != nil {
		s.Close()
		return nil, endpoint.Explain(err)
	}
	return s, nil
}

// Close ends the source's own connections. Each Stream is closed by itself.
func (s *Source) Close() { _ = s.db.Close() }

// Head returns the end of the log. It covers every commit that was acknowledged or readable before
// the call, and may cover some that are not readable yet.
func (s *Source) Head(ctx context.Context) (Position, error) {
	_, head, err := s.head(ctx)
	return head, s.endpoint.Explain(err)
}

func (s *Source) head(ctx context.Context) (mysqlconn.Server, Position, error) {
	server, err := mysqlconn.Inspect(ctx, s.db)
	if err != nil {
		return server, Position{}, err
	}
	status, err := s.logStatus(ctx, server)
	if err != nil {
		return server, Position{}, err
	}
	head := Position{File: status["File"], Server: server.Identity, Logged: true}
	if head.Offset, err = strconv.ParseUint(status["Position"], 10, 64); err != nil {
		return server, Position{}, err
	}
	switch {
	case server.MariaDB:
		head.Mode = ByMariaDBGTID
		err = s.db.QueryRowContext(ctx, "SELECT @@global.gtid_binlog_pos").Scan(&head.GTIDs)
	case server.GTID:
		head.Mode, head.GTIDs = ByGTID, strings.ReplaceAll(status["Executed_Gtid_Set"], "\n", "")
	}
	return server, head, err
}

func (s *Source) logStatus(ctx context.Context, server mysqlconn.Server) (map[string]string, error) {
	statement := "SHOW MASTER STATUS"
	if !server.MariaDB && server.Number >= 80200 {
		statement = "SHOW BINARY LOG STATUS"
	}
	rows, err := mysqlconn.Show(ctx, s.db, statement)
	switch {
	case err != nil:
		return nil, s.needs(err, "REPLICATION CLIENT", "to see the binlog's position")
	case len(rows) == 0:
		return nil, fault.Halt(fmt.Sprintf("the binlog is off on %s", s.endpoint),
			"set log_bin and server_id in the server's configuration and restart it "+
				"(RDS and Aurora: turn on automated backups and set binlog_format; Cloud SQL: turn on point-in-time recovery)")
	}
	return rows[0], nil
}

// files returns the end of each log file, oldest first.
func (s *Source) files(ctx context.Context) ([]mark, error) {
	rows, err := mysqlconn.Show(ctx, s.db, "SHOW BINARY LOGS")
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the server lists no binlog files")
	}
	ends := make([]mark, len(rows))
	for i, row := range rows {
		ends[i].file = row["Log_name"]
		if ends[i].offset, err = strconv.ParseUint(row["File_size"], 10, 64); err != nil {
			return nil, err
		}
	}
	return ends, nil
}

// Retention returns how long the server keeps its log files; 0 is unlimited.
func (s *Source) Retention(ctx context.Context) (time.Duration, error) {
	v, err := mysqlconn.Variables(ctx, s.db, "binlog_expire_logs_seconds", "expire_logs_days", "binlog_expire_logs_auto_purge")
	if err != nil || v["binlog_expire_logs_auto_purge"] == "OFF" {
		return 0, s.endpoint.Explain(err)
	}
	// A variable that this version lacks counts as 0.
	if seconds, _ := strconv.ParseInt(v["binlog_expire_logs_seconds"], 10, 64); seconds > 0 {
		return time.Duration(seconds) * time.Second, nil
	}
	days, _ := strconv.ParseFloat(v["expire_logs_days"], 64)
	return time.Duration(days * float64(24*time.Hour)), nil
}
