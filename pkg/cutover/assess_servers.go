package cutover

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/replica"
	"github.com/binsync/binsync/pkg/router"
)

// checkPrimary refuses a source whose tables are written somewhere else: a fence there stops nobody,
// and the end of its log is not the last write.
func (a *Assessment) checkPrimary(ctx context.Context, h *host) error {
	settings, err := mysqlconn.Variables(ctx, h.db, "read_only")
	if err != nil {
		return err
	}
	channels, err := replica.Channels(ctx, h.db)
	denied := mysqlconn.Code(err) == protocol.ER_SPECIFIC_ACCESS_DENIED_ERROR
	if err != nil && !denied {
		return err
	}
	const remedy = "point the source's url at the primary, which the application writes to"
	switch {
	case denied:
		a.problems = append(a.problems, fault.Halt(fmt.Sprintf("user %q cannot see whether %s is a replica", h.User, h), "grant that user SLAVE MONITOR there"))
	case len(channels) > 0:
		a.problems = append(a.problems, fault.Halt(fmt.Sprintf("source %s is a replica, so writes could still be on their way to it after the fence", h),
			remedy+"; if this server was promoted, run RESET REPLICA ALL on it"))
	case settings["read_only"] == "ON" && !a.Layout.External:
		a.problems = append(a.problems, fault.Halt(fmt.Sprintf("source %s is read-only", h), remedy))
	case settings["read_only"] == "ON":
		a.noRollback = append(a.noRollback, fault.Halt(fmt.Sprintf("source %s is read-only, so the reverse stream cannot write to it", h),
			"stop the application's writes in another way, or "+orOneWay))
	}
	return nil
}

// checkTargets finds what would keep the reverse stream from following the targets' logs.
func (a *Assessment) checkTargets(ctx context.Context) error {
	for _, h := range a.new.hosts {
		server, account, err := inspect(ctx, h.db)
		if err != nil {
			return h.Explain(err)
		}
		a.noRollback = append(a.noRollback, h.seesXA(server, account))
		if err := h.lacks(account, "to read its binlog for the reverse stream", grants.Need{Privileges: preflight.BinlogPrivileges(server)}); err != nil {
			a.noRollback = append(a.noRollback, err, h.checkLogged(ctx))
			continue
		}
		log, err := binlog.Connect(ctx, h.Endpoint)
		if err != nil {
			return err
		}
		a.noRollback = append(a.noRollback, log.Problems(ctx, h.databases())...)
		log.Close()
	}
	return nil
}

// checkLogged checks the settings that can be read without any privilege.
func (h *host) checkLogged(ctx context.Context) error {
	v, err := mysqlconn.Variables(ctx, h.db, "log_bin", "binlog_format", "binlog_row_image")
	if err != nil || v["log_bin"] == "ON" && v["binlog_format"] == "ROW" && v["binlog_row_image"] == "FULL" {
		return h.Explain(err)
	}
	return fault.Halt(fmt.Sprintf("%s has log_bin=%s, binlog_format=%s and binlog_row_image=%s", h, v["log_bin"], v["binlog_format"], v["binlog_row_image"]),
		"make them ON, ROW and FULL, or "+orOneWay)
}

// sequence is the ids that a server hands out: offset, offset+step and so on.
type sequence struct{ step, offset int64 }

func (s sequence) meets(o sequence) bool {
	common := new(big.Int).GCD(nil, nil, big.NewInt(s.step), big.NewInt(o.step)).Int64()
	// A server ignores an offset above its step.
	return s.offset > s.step || o.offset > o.step || (s.offset-o.offset)%common == 0
}

// checkIDs refuses shards that would give two rows of one table the same id.
func (a *Assessment) checkIDs(ctx context.Context) error {
	if a.cfg.Cutover.IDs == config.IDsExternal {
		return nil
	}
	sequences := map[*host]sequence{}
	for _, h := range a.new.hosts {
		var s sequence
		if err := h.db.QueryRowContext(ctx, "SELECT @@global.auto_increment_increment, @@global.auto_increment_offset").Scan(&s.step, &s.offset); err != nil {
			return h.Explain(err)
		}
		sequences[h] = s
	}
	var clashing []string
	for _, t := range a.plan.Tables {
		if len(t.Placements) == 0 || autoIncrement(t.Placements[0].Def) == nil || t.Placements[0].Spec.Global {
			continue
		}
		var seen []sequence
		if slices.ContainsFunc(t.Placements[0].Nodes, func(node *router.Node) bool {
			own := sequences[a.new.byName[a.cfg.Targets[node.Target].Name]]
			clashes := slices.ContainsFunc(seen, own.meets)
			seen = append(seen, own)
			return clashes
		}) {
			clashing = append(clashing, t.ID)
		}
	}
	if len(clashing) > 0 {
		a.problems = append(a.problems, fault.Halt(fmt.Sprintf("the shards of %s would hand out the same auto-increment ids", preflight.Some(clashing)),
			"give each shard its own server, with one auto_increment_increment and different auto_increment_offset values; "+
				"or set cutover.ids: external if the application or its middleware supplies the ids"))
	}
	return nil
}
