package window

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

func frame(values ...string) schema.Row {
	var row schema.Row
	for _, v := range values {
		row = row.Append([]byte(v))
	}
	return row
}

func render(batches []Batch) string {
	var text strings.Builder
	for _, b := range batches {
		for _, key := range b.Deletes {
			fmt.Fprintf(&text, "%d-%s ", b.Node.ID, key.Split(nil))
		}
		for _, row := range b.Upserts {
			fmt.Fprintf(&text, "%d+%s ", b.Node.ID, row.Split(nil))
		}
	}
	return strings.TrimSpace(text.String())
}

func twoNodes() (w *Window, a, b *router.Node) {
	a, b = &router.Node{ID: 0}, &router.Node{ID: 1}
	return New(&router.Plan{Nodes: []*router.Node{a, b}}), a, b
}

func TestTheLastOperationOnAKeyWins(t *testing.T) {
	w, a, b := twoNodes()
	w.Upsert(a, frame("10"), frame("10", "old"))
	w.Upsert(a, frame("9"), frame("9", "kept"))
	w.Upsert(a, frame("3"), frame("3", "short-lived"))
	w.Delete(a, frame("10"))
	w.Upsert(b, frame("3"), frame("3", "moved"))
	w.Delete(a, frame("3"))
	w.Upsert(a, frame("10"), frame("10", "new"))
	if got, want := render(w.Batches()), "0-[3] 0+[9 kept] 0+[10 new] 1+[3 moved]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUndoKeepsWholeTransactions(t *testing.T) {
	w, a, b := twoNodes()
	w.Delete(a, frame("1"))
	w.Mark()
	w.Upsert(a, frame("1"), frame("1", "halted"))
	w.Upsert(b, frame("2"), frame("2", "halted"))
	w.Undo()
	if got, want := render(w.Batches()), "0-[1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRowsCostNoAllocationEach(t *testing.T) {
	w, a, _ := twoNodes()
	const rows = 20000
	key, row := frame("1"), frame("1", strings.Repeat("x", 200))
	allocations := testing.AllocsPerRun(3, func() {
		for range rows {
			w.Upsert(a, key, row)
		}
		w.Reset()
	})
	if allocations > rows/100 {
		t.Errorf("%v allocations for %d rows", allocations, rows)
	}
}
