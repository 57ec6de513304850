package binlog

import (
	"context"
	"errors"
	"slices"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// xaSearch looks through older log files, newest first, for the last entry of XA transactions.
type xaSearch struct {
	source *Source
	server mysqlconn.Server
	spool  spool
	ids    map[xid]bool
	// keepRows gives each PREPARE that is found its body, which the caller closes.
	keepRows bool
	// The search covers the transactions after since and before the one that ends at until.
	since, until mark
	// reached is set to the last boundary read in the newest file.
	reached mark
}

func (x *xaSearch) run(ctx context.Context, files []mark) (map[xid]transaction, error) {
	last := map[xid]transaction{}
	for _, end := range slices.Backward(files) {
		from := mark{file: end.file, offset: firstOffset}
		if from.file == x.since.file {
			from = x.since
		}
		if from.compare(x.until) > 0 {
			continue
		}
		if len(last) == len(x.ids) || from.compare(x.since) < 0 {
			break
		}
		if err := x.searchFile(ctx, from, last); err != nil {
			for _, t := range last {
				t.body.close()
			}
			return nil, err
		}
	}
	return last, nil
}

func (x *xaSearch) searchFile(ctx context.Context, from mark, last map[xid]transaction) error {
	d, err := x.source.readFrom(ctx, x.server, from, x.spool)
	if err != nil {
		return err
	}
	defer d.close()
	a := newAssembler(noTable, x.keepRows, x.server.LowerCaseNames, x.spool)
	defer a.close()
	for {
		before := d.at
		t, err := d.transaction(a)
		switch {
		case errors.Is(err, errEndOfLog):
			return nil
		case isUnreadable(err) && d.at != before && !a.opening.xa:
			a.reset() // what went wrong before the stream began is none of its business
			continue
		case err != nil:
			return err
		case t.end.file != from.file, x.keepRows && t.end.compare(x.until) >= 0:
			t.body.close()
			return nil
		}
		if t.end.file == x.until.file {
			x.reached = t.end
		}
		if earlier, found := last[t.xid]; x.ids[t.xid] && (!found || earlier.end.file == from.file) {
			last[t.xid], t = t, earlier
		}
		t.body.close()
	}
}
