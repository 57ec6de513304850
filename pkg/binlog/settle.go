package binlog

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// xaGrace is how long a prepared transaction may linger before the log is searched for its outcome.
const xaGrace = 250 * time.Millisecond

// undecidedXA remembers prepared transactions that had no outcome in the log up to a place.
type undecidedXA struct {
	ids    map[xid]bool
	server string
	upTo   mark
}

// settleXA waits for the XA commits that are logged but not yet readable. Only MySQL 8's
// gtid_executed accounts for them; a new log file and MariaDB's snapshot position do not.
// Such a transaction is still listed as prepared. So is one that is merely long-lived, and the
// log tells them apart.
func (s *Source) settleXA(ctx context.Context, server mysqlconn.Server, mode Mode, concerns func(xid) bool) error {
	if mode == ByGTID && server.Number >= 80000 {
		return nil
	}
	var waiting map[xid]bool
	searched := time.Now()
	return poll(ctx, func() (bool, error) {
		listed, err := s.preparedXA(ctx)
		if err != nil {
			return false, err
		}
		maps.DeleteFunc(listed, func(id xid, _ bool) bool { return !concerns(id) || waiting != nil && !waiting[id] })
		if waiting = listed; len(waiting) > 0 && time.Since(searched) > xaGrace {
			err = s.dropUndecided(ctx, server, waiting)
			searched = time.Now()
		}
		return len(waiting) == 0, err
	})
}

func (s *Source) preparedXA(ctx context.Context) (map[xid]bool, error) {
	rows, err := mysqlconn.Show(ctx, s.db, "XA RECOVER")
	if code := mysqlconn.Code(err); code == mysql.ER_XAER_RMERR || code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		return nil, s.lacksPrivilege("XA_RECOVER_ADMIN", withoutGTIDs)
	}
	ids := make(map[xid]bool, len(rows))
	for _, row := range rows {
		format, _ := strconv.ParseInt(row["formatID"], 10, 64)
		split, _ := strconv.Atoi(row["gtrid_length"])
		data := []byte(row["data"])
		split = min(split, len(data))
		ids[makeXID(data[:split], data[split:], uint32(format))] = true
	}
	return ids, err
}

// settleOnePhase waits for the XA COMMIT statements that are running now. MySQL 5.7 opens a new log
// file without waiting for one that says ONE PHASE, and never lists that as prepared.
func (s *Source) settleOnePhase(ctx context.Context, server mysqlconn.Server) error {
	if needed, err := s.checkOnePhase(ctx, server); !needed || err != nil {
		return err
	}
	const running = "SELECT id FROM information_schema.processlist WHERE info REGEXP 'xa[[:space:]]+commit'"
	among := ""
	return poll(ctx, func() (bool, error) {
		rows, err := mysqlconn.Show(ctx, s.db, running+among)
		var ids []string
		for _, row := range rows {
			ids = append(ids, row["id"])
		}
		among = " AND id IN (" + strings.Join(ids, ",") + ")"
		return len(ids) == 0, err
	})
}

// checkOnePhase reports whether settleOnePhase has work to do, and whether it can see other sessions.
func (s *Source) checkOnePhase(ctx context.Context, server mysqlconn.Server) (needed bool, err error) {
	if server.MariaDB || server.Number >= 80000 {
		return false, nil
	}
	used, err := mysqlconn.Show(ctx, s.db, "SHOW GLOBAL STATUS WHERE Variable_name = 'Com_xa_commit' AND Value > 0")
	if len(used) == 0 || err != nil {
		return false, err
	}
	// Without the privilege the process list is silently short, but this fails.
	_, err = s.db.ExecContext(ctx, "SELECT 1 FROM information_schema.innodb_cmp LIMIT 1")
	return true, s.needs(err, "PROCESS", withoutGTIDs+" and XA is in use")
}

func (s *Source) checkXA(ctx context.Context, server mysqlconn.Server) error {
	if _, err := s.preparedXA(ctx); err != nil {
		return err
	}
	_, err := s.checkOnePhase(ctx, server)
	return err
}

// dropUndecided removes the transactions whose last entry in the log is not an outcome.
func (s *Source) dropUndecided(ctx context.Context, server mysqlconn.Server, waiting map[xid]bool) error {
	files, err := s.files(ctx)
	if err != nil {
		return err
	}
	search := xaSearch{source: s, server: server, spool: sideSpool, ids: waiting, until: files[len(files)-1]}
	s.mu.Lock()
	known := s.undecided
	s.mu.Unlock()
	if known.server == server.Identity && known.upTo.compare(search.until) <= 0 &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(waiting)), func(id xid) bool { return !known.ids[id] }) {
		search.since = known.upTo
	}
	last, err := search.run(ctx, files)
	if err != nil {
		return err
	}
	known = undecidedXA{ids: map[xid]bool{}, server: server.Identity, upTo: search.reached}
	for id := range waiting {
		if t, found := last[id]; !found || t.outcome == xaPrepared {
			known.ids[id] = true
			delete(waiting, id)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.undecided = known
	return nil
}

func noTable(schema.Name) bool { return false }
