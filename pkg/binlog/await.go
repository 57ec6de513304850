package binlog

import (
	"context"
	"strings"

	"github.com/binsync/binsync/pkg/rowsql"
	"github.com/binsync/binsync/pkg/schema"
)

// proof is what AwaitVisible still has to show.
type proof struct {
	owed bool
	upTo mark // the end of the last transaction that reached the handler
	xa   bool // an XA commit may be among them
	// byRow says to keep a witness, for a log without GTIDs.
	byRow   bool
	witness witness
	scratch []schema.Value
}

// witness is a row that a transaction changed, and so kept locked until it became readable.
type witness struct {
	end  mark // of the transaction
	name schema.Name
	def  *schema.Table
	key  schema.Key
}

// startProof owes a proof for the starting position, unless this source has just found it visible.
func (s *Source) startProof(from, head Position) proof {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := proof{owed: from != s.visible, xa: from != s.visible, upTo: from.mark(), byRow: from.Mode == ByFile}
	if p.owed && from.Mode == ByMariaDBGTID { // the offset may be another server's
		p.upTo = head.mark()
	}
	return p
}

// delivered notes a change, or with nil a statement, that the handler is about to get.
func (p *proof) delivered(t *transaction, c *Change) {
	if !p.owed || t.end.compare(p.upTo) > 0 {
		p.upTo = t.end
	}
	p.owed, p.xa = true, p.xa || t.outcome == xaCommitted
	// Only the clustered index is sure to be locked by every change.
	if !p.byRow || c == nil || p.witness.end == t.end || c.Table.KeyIndex != "PRIMARY" || !strings.EqualFold(c.Table.Engine, "InnoDB") {
		return
	}
	row := c.After
	if row == nil {
		row = c.Before
	}
	p.scratch = row.Split(p.scratch)
	p.witness = witness{t.end, c.Name, c.Table, p.witness.key[:0].Pick(p.scratch, c.Table.Key)}
	clear(p.scratch)
}

// AwaitVisible waits until a new SELECT can read the starting position and every change and
// statement delivered since, the transaction being delivered included. It is free when there is
// nothing new.
func (s *Stream) AwaitVisible(ctx context.Context) error {
	if s.current != nil {
		s.proof.delivered(s.current, nil)
	}
	if !s.proof.owed {
		return nil
	}
	var err error
	switch s.from.Mode {
	case ByGTID:
		err = s.awaitGTIDs(ctx)
	case ByMariaDBGTID:
		err = s.awaitSnapshot(ctx)
	case ByFile:
		err = s.awaitFile(ctx)
	}
	if err == nil && s.proof.xa {
		err = s.source.settleXA(ctx, s.server, s.from.Mode, func(id xid) bool {
			return s.prepared.open[id] == nil || s.current != nil && s.current.xid == id
		})
	}
	if err != nil {
		return s.source.endpoint.Explain(err)
	}
	s.proof.owed, s.proof.xa = false, false
	return nil
}

func (s *Stream) awaitGTIDs(ctx context.Context) error {
	text := s.gtids.String()
	if s.current != nil {
		set, err := parseGTIDs(ByGTID, text)
		if err != nil {
			return err
		}
		set.add(&s.current.gtid)
		text = set.String()
	}
	// Short waits keep the connection from looking dead.
	return poll(ctx, func() (executed bool, err error) {
		err = s.source.db.QueryRowContext(ctx, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 1) = 0", text).Scan(&executed)
		return executed, err
	})
}

func (s *Stream) awaitSnapshot(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		seen, err := s.source.snapshotMark(ctx)
		return seen.compare(s.proof.upTo) >= 0, err
	})
}

func (s *Stream) awaitFile(ctx context.Context) error {
	if s.server.MariaDB {
		return s.awaitSnapshot(ctx)
	}
	if s.proof.witness.end == s.proof.upTo && s.source.lockWitness(ctx, &s.proof.witness) {
		return nil
	}
	if _, err := s.source.flushPast(ctx, s.proof.upTo.file); err != nil {
		return err
	}
	return s.source.settleOnePhase(ctx, s.server)
}

// lockWitness reports whether it got a shared lock on the row, which shows that the row's
// transaction has committed, and with ordered commits that every earlier one has. It locks one key
// and no gap for one statement, so it cannot make the application a deadlock victim.
func (s *Source) lockWitness(ctx context.Context, w *witness) bool {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	var ordered bool
	if err := conn.QueryRowContext(ctx, "SELECT @@global.binlog_order_commits").Scan(&ordered); err != nil || !ordered {
		return false
	}
	read := rowsql.AppendKeyHint([]byte("SELECT 1 FROM "+w.name.SQL()+" t"), w.def)
	read = rowsql.AppendIn(append(read, " WHERE "...), "t", w.def, w.def.Key, []schema.Key{w.key})
	for _, statement := range []string{
		"SET SESSION innodb_lock_wait_timeout = 1",
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
		string(read) + " LOCK IN SHARE MODE",
	} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return false
		}
	}
	return true
}
