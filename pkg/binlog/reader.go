package binlog

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// reader is the goroutine that reads ahead of a Stream.
type reader struct {
	source    *Source
	server    mysqlconn.Server
	dump      *dump
	assembler *assembler
	queue     *queue
	logger    *slog.Logger
	prepared  map[xid]bool // those whose rows the stream has
}

func (r *reader) run(ctx context.Context) {
	defer r.dump.close()
	defer r.assembler.close()
	for {
		t, err := r.dump.transaction(r.assembler)
		if err == nil {
			err = r.matchXA(ctx, &t)
		}
		if err != nil {
			r.queue.fail(err)
			return
		}
		if !r.queue.push(&t) {
			t.body.close()
			return
		}
	}
}

// matchXA gives an XA commit its rows if they were logged before the stream began.
func (r *reader) matchXA(ctx context.Context, t *transaction) error {
	switch t.outcome {
	case xaPrepared:
		r.prepared[t.xid] = true
	case xaCommitted, xaRolledBack:
		known := r.prepared[t.xid]
		delete(r.prepared, t.xid)
		if !known && t.outcome == xaCommitted {
			return r.findPrepared(ctx, t)
		}
	default:
	}
	return nil
}

func (r *reader) findPrepared(ctx context.Context, commit *transaction) error {
	r.logger.Info("searching older binlogs for the rows of an XA transaction", "source", r.source.endpoint.Name, "xid", commit.xid)
	files, err := r.source.files(ctx)
	if err != nil {
		return err
	}
	search := xaSearch{source: r.source, server: r.server, spool: r.assembler.writer.spool,
		ids: map[xid]bool{commit.xid: true}, keepRows: true, until: commit.end}
	last, err := search.run(ctx, files)
	if err != nil {
		return err
	}
	if last[commit.xid].outcome != xaPrepared {
		return unreadable(fmt.Sprintf("XA transaction %s commits, and the log file with its rows is gone", commit.xid))
	}
	commit.body = last[commit.xid].body
	return nil
}
