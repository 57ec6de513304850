package binlog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

const (
	recopyAll        = "run `binsync recopy` to copy all tables again from a new position"
	backOrRecopy     = "point the source's url at a server that has this history and run `binsync resume`, or " + recopyAll
	keepLongerRecopy = "raise the server's binlog retention, then " + recopyAll
)

func (s *Source) cannotResume(from Position, reason, remedy string) error {
	return fault.Halt(fmt.Sprintf("cannot follow the binlog of %s from %s: %s", s.endpoint, from, reason), remedy)
}

// checkHistory halts unless the server's log continues exactly where from ends. Servers check only
// part of that, and would skip or repeat transactions silently.
func (s *Source) checkHistory(ctx context.Context, server mysqlconn.Server, from Position) error {
	sameServer := from.Server == "" || from.Server == server.Identity
	switch {
	case from.Mode == ByFile && !sameServer:
		return s.cannotResume(from, fmt.Sprintf("the position belongs to server %s and this is %s; only GTIDs carry over to another server",
			from.Server, server.Identity), backOrRecopy)
	case from.Mode == ByGTID && !server.GTID, from.Mode == ByMariaDBGTID && !server.MariaDB:
		return s.cannotResume(from, "the position is made of GTIDs that this server does not use", "turn gtid_mode back on, or "+recopyAll)
	}
	if sameServer && from.File != "" {
		if err := s.checkFile(ctx, server, from); err != nil {
			return err
		}
	}
	switch from.Mode {
	case ByGTID:
		return s.checkGTIDs(ctx, from)
	case ByMariaDBGTID:
		return s.checkMariaDBGTIDs(ctx, from)
	default:
		return nil
	}
}

const (
	wasPurged = "the log files that follow it were purged"
	wasReset  = "the server's log no longer holds this position, so it was reset, restored or lost its end in a crash"
	lacksGTID = "the server lacks transactions that binsync has already applied; it has only "
)

func (s *Source) checkFile(ctx context.Context, server mysqlconn.Server, from Position) error {
	files, err := s.files(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(files, func(end mark) bool { return end.file == from.File })
	switch {
	case i < 0 && fileNumber(from.File) < fileNumber(files[0].file):
		if from.Mode != ByFile { // the GTIDs tell whether anything is missing
			return nil
		}
		return s.cannotResume(from, wasPurged, keepLongerRecopy)
	case i < 0 || files[i].offset < from.Offset:
		return s.cannotResume(from, wasReset, backOrRecopy)
	}
	if same, err := s.hasAnchor(ctx, server, from.mark()); same || err != nil {
		return err
	}
	return s.cannotResume(from, wasReset, backOrRecopy)
}

func (s *Source) hasAnchor(ctx context.Context, server mysqlconn.Server, m mark) (bool, error) {
	// Reaching an anchor past 4 GiB means reading up to it, and so large a file is proof enough.
	if m.anchor == 0 || m.anchor>>32 != 0 {
		return true, nil
	}
	d, err := s.readFrom(ctx, server, mark{file: m.file, offset: m.anchor}, sideSpool)
	if err == nil {
		defer d.close()
		d.packet.peek = true
	}
	for err == nil {
		var e *event
		if e, err = d.next(); err == nil && e.kind != replication.FORMAT_DESCRIPTION_EVENT && e.kind != replication.MARIADB_START_ENCRYPTION_EVENT {
			return d.anchored().sum == m.sum, nil
		}
	}
	if isUnreadable(err) || refusedDump(err) || errors.Is(err, errEndOfLog) {
		return false, nil
	}
	return false, err
}

// refusedDump reports that the server cannot send its log from the position it was asked for.
func refusedDump(err error) bool {
	// The same code tells a reader that another took its id, which a new connection cures.
	return mysqlconn.Code(err) == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG && !strings.Contains(err.Error(), "same server_uuid")
}

var owningThread = regexp.MustCompile(`#\d+`)

func (s *Source) checkGTIDs(ctx context.Context, from Position) error {
	// A transaction is owned while it is logged but not yet executed, so that is read first.
	var owned, executed, purged string
	if err := s.db.QueryRowContext(ctx, "SELECT @@global.gtid_owned").Scan(&owned); err != nil {
		return err
	}
	if err := s.db.QueryRowContext(ctx, "SELECT @@global.gtid_executed, @@global.gtid_purged").Scan(&executed, &purged); err != nil {
		return err
	}
	var hasAll, keptAll bool
	logged := executed + "," + owningThread.ReplaceAllString(owned, "")
	err := s.db.QueryRowContext(ctx, "SELECT GTID_SUBSET(?, ?), GTID_SUBSET(?, ?)", from.GTIDs, logged, purged, from.GTIDs).Scan(&hasAll, &keptAll)
	switch {
	case err != nil:
		return err
	case !hasAll:
		return s.cannotResume(from, lacksGTID+fmt.Sprintf("%q", strings.ReplaceAll(executed, "\n", "")), backOrRecopy)
	case !keptAll:
		return s.cannotResume(from, wasPurged, keepLongerRecopy)
	}
	return nil
}

func (s *Source) checkMariaDBGTIDs(ctx context.Context, from Position) error {
	// The state has the last transaction of each server in each domain, so it shows a diverged replica.
	var state string
	if err := s.db.QueryRowContext(ctx, "SELECT CONCAT(@@global.gtid_binlog_state, ',', @@global.gtid_slave_pos)").Scan(&state); err != nil {
		return err
	}
	has, err := parseMariaDBGTIDs(state)
	if err != nil {
		return err
	}
	applied, err := parseMariaDBGTIDs(from.GTIDs)
	for _, g := range applied {
		if !slices.ContainsFunc(has, func(h gtid) bool { return h.domain == g.domain && h.server == g.server && h.number >= g.number }) {
			return s.cannotResume(from, lacksGTID+fmt.Sprintf("%q", strings.Trim(state, ",")), backOrRecopy)
		}
	}
	return err
}

// explainLog turns what no new connection will cure into a halt.
func (s *Source) explainLog(err error, at Position) error {
	switch {
	case isUnreadable(err):
		return fault.Halt(fmt.Sprintf("cannot follow the binlog of %s past %s: %v", s.endpoint, at, err), recopyAll)
	case refusedDump(err) && strings.Contains(err.Error(), "purged"):
		return s.cannotResume(at, wasPurged, keepLongerRecopy)
	case refusedDump(err):
		return s.cannotResume(at, fmt.Sprintf("the server answers %v", err), backOrRecopy)
	}
	return s.endpoint.Explain(err)
}
