package applier

import (
	"context"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/window"
)

const (
	// atomicOps is the most operations that a window commits on a target as one transaction.
	atomicOps = 2000
	// pieceOps is the most operations in one transaction of a window that is split over lanes.
	pieceOps = 10000
	// deadlockTries counts the first attempt.
	deadlockTries = 5
)

// transaction is batches for one target, to be committed together.
type transaction struct {
	target  *target
	batches []window.Batch
	ops     int
}

func (a *Applier) byTarget(batches []window.Batch) []*transaction {
	var all []*transaction
	index := map[int]*transaction{}
	for _, batch := range batches {
		tx := index[batch.Node.Target]
		if tx == nil {
			tx = &transaction{target: a.targets[batch.Node.Target]}
			all, index[batch.Node.Target] = append(all, tx), tx
		}
		tx.batches, tx.ops = append(tx.batches, batch), tx.ops+batch.Len()
	}
	return all
}

// Load commits a chunk's rows, in one transaction per target.
func (a *Applier) Load(ctx context.Context, batches []window.Batch) error {
	all := a.byTarget(batches)
	return each(all, len(all), func(tx *transaction) error { return tx.commit(ctx) })
}

// Apply commits a window. A small one is one transaction per target, which keeps the source's
// transactions atomic there. A large one is split over the lanes.
func (a *Applier) Apply(ctx context.Context, batches []window.Batch) error {
	all := a.byTarget(batches)
	return each(all, len(all), func(tx *transaction) error {
		if tx.ops <= atomicOps {
			return tx.commit(ctx)
		}
		commit := func(piece *transaction) error { return piece.commit(ctx) }
		if err := each(tx.pieces(a.Lanes, onlyDeletes), a.Lanes, commit); err != nil {
			return err
		}
		return each(tx.pieces(a.Lanes, onlyUpserts), a.Lanes, commit)
	})
}

// half selects the deletes or the upserts of a batch.
type half func(*window.Batch) *[]schema.Row

func onlyDeletes(b *window.Batch) *[]schema.Row { return &b.Deletes }
func onlyUpserts(b *window.Batch) *[]schema.Row { return &b.Upserts }

// pieces cuts one half of the work into runs of neighbouring keys, of equal size and as many as
// keep every lane busy to the end.
func (tx *transaction) pieces(lanes int, of half) []*transaction {
	total := 0
	for i := range tx.batches {
		total += len(*of(&tx.batches[i]))
	}
	count := lanes * (total/(lanes*pieceOps) + 1)
	size := max(total/count+1, atomicOps/4)
	var pieces []*transaction
	for i := range tx.batches {
		for rest := *of(&tx.batches[i]); len(rest) > 0; {
			if len(pieces) == 0 || pieces[len(pieces)-1].ops == size {
				pieces = append(pieces, &transaction{target: tx.target})
			}
			piece, part := pieces[len(pieces)-1], window.Batch{Node: tx.batches[i].Node}
			n := min(len(rest), size-piece.ops)
			*of(&part), rest = rest[:n], rest[n:]
			piece.batches, piece.ops = append(piece.batches, part), piece.ops+n
		}
	}
	return pieces
}

// commit retries a deadlock, which unique keys make possible between lanes, with the target to itself.
func (tx *transaction) commit(ctx context.Context) error {
	t := tx.target
	t.alone.RLock()
	err := tx.attempt(ctx)
	t.alone.RUnlock()
	for try := 1; try < deadlockTries && mysqlconn.Code(err) == protocol.ER_LOCK_DEADLOCK; try++ {
		t.alone.Lock()
		err = tx.attempt(ctx)
		t.alone.Unlock()
	}
	if err != nil {
		return t.Explain(err)
	}
	for _, batch := range tx.batches {
		t.counters.Written.Add(int64(len(batch.Upserts)))
		t.counters.Deleted.Add(int64(len(batch.Deletes)))
	}
	return nil
}

func (tx *transaction) attempt(ctx context.Context) error {
	return tx.target.server.writing.use(ctx, func(l *lane) error {
		return l.transact(ctx, tx.target, func() error {
			for _, batch := range tx.batches {
				if len(batch.Deletes) > 0 {
					if err := l.writer.Delete(ctx, batch.Node.Name, batch.Node.Def, batch.Deletes); err != nil {
						return err
					}
				}
				if len(batch.Upserts) > 0 {
					if err := l.writer.Replace(ctx, batch.Node.Name, batch.Node.Def, batch.Upserts); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
}
