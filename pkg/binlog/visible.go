package binlog

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Visible returns a position that covers every commit acknowledged before the call, and up to which
// a new SELECT can read every transaction. The end of the log is not one: a commit is logged first.
// Without GTIDs it opens a new log file, unless the current one is empty.
func (s *Source) Visible(ctx context.Context) (Position, error) {
	p, err := s.findVisible(ctx)
	if err != nil {
		return Position{}, s.endpoint.Explain(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visible = p
	return p, nil
}

func (s *Source) findVisible(ctx context.Context) (Position, error) {
	server, p, err := s.head(ctx)
	if err != nil {
		return p, err
	}
	if p.Mode == ByMariaDBGTID {
		if p, err = s.snapshotPosition(ctx, p); err != nil {
			return p, err
		}
	}
	start, empty, err := s.fileStart(ctx, server, p.File)
	if err == nil && p.Mode == ByFile && !empty {
		if p, err = s.flushPast(ctx, p.File); err == nil {
			start, _, err = s.fileStart(ctx, server, p.File)
		}
	}
	if err == nil && p.Mode == ByFile {
		err = s.settleOnePhase(ctx, server)
	}
	if err != nil {
		return p, err
	}
	if p.Mode != ByFile {
		start.offset = p.Offset
	}
	p.Logged = false
	return p.at(start), s.settleXA(ctx, server, p.Mode, func(xid) bool { return true })
}

// flushPast returns the head once it is in a later file. The server opens a file only after it has
// committed everything in the previous one.
func (s *Source) flushPast(ctx context.Context, file string) (Position, error) {
	_, head, err := s.head(ctx)
	if err != nil || head.File != file {
		return head, err
	}
	if _, err := s.db.ExecContext(ctx, "FLUSH LOCAL BINARY LOGS"); err != nil {
		return head, s.needs(err, "RELOAD", withoutGTIDs)
	}
	_, head, err = s.head(ctx)
	return head, err
}

// fileStart returns the place after a file's own header, and whether no transaction follows it.
func (s *Source) fileStart(ctx context.Context, server mysqlconn.Server, file string) (start mark, empty bool, err error) {
	d, err := s.readFrom(ctx, server, mark{file: file, offset: firstOffset}, sideSpool)
	if err != nil {
		return start, false, err
	}
	defer d.close()
	for {
		e, err := d.next()
		switch {
		case errors.Is(err, errEndOfLog) && start.file != "":
			return start, true, nil
		case err != nil:
			return start, false, err
		case start.file != "":
			return start, false, nil
		case e.kind == replication.PREVIOUS_GTIDS_EVENT, e.kind == replication.MARIADB_GTID_LIST_EVENT:
			start = d.anchored()
		}
	}
}

// sideSpool serves the short reads beside a stream, which keep no events.
var sideSpool = spool{limit: 16 << 20}

// readFrom dumps the log from a place to its present end.
func (s *Source) readFrom(ctx context.Context, server mysqlconn.Server, from mark, sp spool) (*dump, error) {
	return s.openDump(ctx, dumpRequest{server: server, from: Position{}.at(from), spool: sp})
}

// snapshotPosition moves a MariaDB position back to what a snapshot sees.
func (s *Source) snapshotPosition(ctx context.Context, p Position) (Position, error) {
	seen, err := s.snapshotMark(ctx)
	if err != nil {
		return p, err
	}
	p = p.at(seen)
	err = s.db.QueryRowContext(ctx, "SELECT BINLOG_GTID_POS(?, ?)", p.File, p.Offset).Scan(&p.GTIDs)
	return p, err
}

// snapshotMark returns the end of what MariaDB has committed.
func (s *Source) snapshotMark(ctx context.Context) (seen mark, err error) {
	// Outside a transaction these give the position that a snapshot would start at.
	rows, err := mysqlconn.Show(ctx, s.db, "SHOW STATUS LIKE 'Binlog\\_snapshot\\_%'")
	for _, row := range rows {
		switch row["Variable_name"] {
		case "Binlog_snapshot_file":
			seen.file = row["Value"]
		case "Binlog_snapshot_position":
			seen.offset, err = strconv.ParseUint(row["Value"], 10, 64)
		}
	}
	return seen, err
}

// poll calls done, ever less often, until it reports true or fails.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
