package applier

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/binsync/binsync/pkg/router"
)

const killTime = 2 * time.Second

// Define runs work on a connection for DDL, which may take hours. The connection has passed the
// target's ledger, and a successor kills it before writing. It has autocommit and foreign key
// checks off; work commits what it needs to and restores what it sets.
func (a *Applier) Define(ctx context.Context, target int, work func(context.Context, *sql.Conn) error) error {
	t := a.targets[target]
	return t.Explain(t.server.defining.use(ctx, func(l *lane) error {
		watched, fail := context.WithCancelCause(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			fail(t.server.watch(watched, l.connID))
		}()
		err := l.transact(watched, t, func() error { return nil })
		if err == nil {
			err = work(watched, l.conn)
		}
		if err != nil && watched.Err() != nil {
			err = context.Cause(watched)
			t.server.kill(ctx, l)
		}
		fail(nil)
		<-done
		return err
	}))
}

// watch returns an error when the server is done with a connection whose answer has not arrived,
// which is how a dead link shows under a statement with no time limit.
func (s *server) watch(ctx context.Context, connID int64) error {
	ticker := time.NewTicker(s.endpoint.Patience())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		var alive bool
		err := s.control.QueryRowContext(ctx,
			"SELECT EXISTS (SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ? AND (COMMAND <> 'Sleep' OR TIME < ?))",
			connID, max(2, int(s.endpoint.Patience().Seconds()/2))).Scan(&alive)
		if err != nil {
			return err
		}
		if !alive {
			return errors.New("the answer to a schema statement never arrived")
		}
	}
}

// kill stops a statement that would otherwise run on after its client has left. The lock proves
// that the connection is still the lane's: a restarted server gives its number to another.
func (s *server) kill(ctx context.Context, l *lane) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTime)
	defer cancel()
	var holder sql.NullInt64
	err := s.control.QueryRowContext(ctx, "SELECT IS_USED_LOCK(?)", lockName(l.applier.Job, s.endpoint.Database, l.number)).Scan(&holder)
	if err == nil && holder.Int64 == l.connID {
		_, _ = s.control.ExecContext(ctx, fmt.Sprintf("KILL %d", l.connID)) // else the next Claim ends it
	}
}

// BuildIndexes adds the indexes that were left out of a table's nodes for the copy.
func (a *Applier) BuildIndexes(ctx context.Context, t *router.Table) error {
	var nodes []*router.Node
	for _, p := range t.Placements {
		for _, node := range p.Nodes {
			if len(a.unbuilt[node]) > 0 {
				nodes = append(nodes, node)
			}
		}
	}
	return each(nodes, len(nodes), func(node *router.Node) error {
		return a.Define(ctx, node.Target, func(ctx context.Context, conn *sql.Conn) error {
			if _, err := conn.ExecContext(ctx, node.Placement.Def.AddIndexesSQL(node.Name, a.unbuilt[node])); err != nil {
				return fmt.Errorf("building the indexes of %s: %w", node.Name, err)
			}
			return nil
		})
	})
}
