package replica

import (
	"cmp"
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/binlog"
)

// reached reports whether a new SELECT on the replica sees all that its source had at head.
func reached(ctx context.Context, db *sql.DB, head binlog.Position) (done bool, err error) {
	switch head.Mode {
	case binlog.ByGTID:
		err = db.QueryRowContext(ctx, "SELECT GTID_SUBSET(?, @@global.gtid_executed)", head.GTIDs).Scan(&done)
	case binlog.ByMariaDBGTID:
		err = db.QueryRowContext(ctx, "SELECT MASTER_GTID_WAIT(?, 0) = 0", head.GTIDs).Scan(&done)
	default:
		var channels []Channel
		channels, err = Channels(ctx, db)
		done = slices.ContainsFunc(channels, func(c Channel) bool { return c.executed(head) })
	}
	return done, err
}

func (c Channel) executed(head binlog.Position) bool {
	file := c["Relay_Source_Log_File"]
	offset, err := strconv.ParseUint(c["Exec_Source_Log_Pos"], 10, 64)
	if err != nil || c["Source_UUID"] != head.Server {
		return false
	}
	// binlog.1000000 follows binlog.999999.
	return cmp.Or(cmp.Compare(len(file), len(head.File)), cmp.Compare(file, head.File), cmp.Compare(offset, head.Offset)) >= 0
}

// Filter returns the name of a replication filter that is set, or "". A replica counts the
// transactions that it filters out as executed, so its position says nothing about its rows.
func (c Channel) Filter() string {
	for _, name := range []string{
		"Replicate_Do_DB", "Replicate_Ignore_DB", "Replicate_Do_Table", "Replicate_Ignore_Table",
		"Replicate_Wild_Do_Table", "Replicate_Wild_Ignore_Table", "Replicate_Rewrite_DB",
	} {
		if slices.ContainsFunc(strings.Split(c[name], ","), func(entry string) bool {
			// Managed replicas always ignore some of the server's own tables.
			harmless := strings.Contains(name, "Ignore") && systemTable.MatchString(entry)
			return entry != "" && !harmless
		}) {
			return name
		}
	}
	return ""
}

var systemTable = regexp.MustCompile(`^(mysql|sys|innodb_memcache|performance_schema|information_schema)(\.|$)`)
