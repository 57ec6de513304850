package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

const writers = 8

// keys picks a row of a table.
type keys func(*rand.Rand) int

func uniform(random *rand.Rand) int { return 1 + random.IntN(*tableRows) }

// special is sysbench's distribution of that name: three picks in four go to the middle 1% of the
// rows, and the rest follow a bell curve.
func special(random *rand.Rand) int {
	if hot := *tableRows / 100; random.IntN(4) > 0 {
		return (*tableRows-hot)/2 + 1 + random.IntN(hot)
	}
	sum := 0
	for range 12 {
		sum += uniform(random)
	}
	return sum / 12
}

func text(random *rand.Rand, groups int) string {
	parts := make([]string, groups)
	for i := range parts {
		parts[i] = fmt.Sprintf("%011d", random.Int64N(1e11))
	}
	return strings.Join(parts, "-")
}

// touched holds the ids that a workload changed, for each of the two tables.
type touched [2][]atomic.Bool

// write runs sysbench's oltp_write_only transaction count times, at perSecond or as fast as it
// can: two updates, then a delete and an insert of one row. It returns the rate that it reached.
func (l *lab) write(pick keys, count, perSecond int, seed uint64) (touched, float64) {
	l.loaded = ""
	db := must(sql.Open("mysql", dsn(l.source, sourceDB)+"&multiStatements=true"))
	defer func() { _ = db.Close() }()
	db.SetMaxIdleConns(writers)
	changed := touched{make([]atomic.Bool, *tableRows+1), make([]atomic.Bool, *tableRows+1)}
	var next atomic.Int64
	began := time.Now()
	together(make([]struct{}, writers), func(struct{}) {
		for n := next.Add(1); n <= int64(count); n = next.Add(1) {
			if perSecond > 0 {
				time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(perSecond))))
			}
			random := rand.New(rand.NewPCG(seed, uint64(n)))
			row := func() (table, id int) {
				table, id = random.IntN(2), pick(random)
				changed[table][id].Store(true)
				return table + 1, id
			}
			statements := writeOnly(random, pick, row)
			_, err := db.ExecContext(l.ctx, statements)
			for err != nil && strings.Contains(err.Error(), "Deadlock") {
				_, err = db.ExecContext(l.ctx, statements)
			}
			check(err)
		}
	})
	return changed, float64(count) / time.Since(began).Seconds()
}

// writeOnly returns one transaction on three rows.
func writeOnly(random *rand.Rand, pick keys, row func() (table, id int)) string {
	t1, id1 := row()
	t2, id2 := row()
	t3, id3 := row()
	return fmt.Sprintf("BEGIN; UPDATE sbtest%d SET k=k+1 WHERE id=%d; UPDATE sbtest%d SET c='%s' WHERE id=%d; "+
		"DELETE FROM sbtest%d WHERE id=%d; INSERT INTO sbtest%[6]d VALUES (%d, %d, '%s', '%s'); COMMIT",
		t1, id1, t2, text(random, 10), id2, t3, id3, pick(random), text(random, 10), text(random, 5))
}
