package demo

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// oldTable starts the name of a source table after the cutover.
const oldTable = "parcels._binsync_fenced_"

// placements restate the config in SQL, so that the comparison owes nothing to binsync's router.
var placements = []struct{ table, columns, belongs string }{
	{"customers", "id, name, region_id", "id % 4 = {shard}"},
	{"orders", "id, customer_id, courier_id, status, placed_at", "customer_id % 4 = {shard}"},
	{"order_items", "id, order_id, description, price", "order_id IN (SELECT id FROM " + oldTable + "orders WHERE customer_id % 4 = {shard})"},
	{"regions", "id, name, surcharge", "TRUE"},
	{"couriers", "id, name, region_id, deliveries", "{shard} = 1"},
}

// Result is what the demo found at its end.
type Result struct {
	Transactions int     `json:"transactions"`
	Tables       []Table `json:"tables"`
}

// Table compares one table, row by row.
type Table struct {
	Name       string      `json:"name"`
	SourceRows int         `json:"source_rows"`
	ShardRows  [shards]int `json:"shard_rows"`
	// Differences counts missing and surplus rows. A changed or misplaced row is one of each.
	Differences int `json:"differences"`
}

// Differences is the sum over all tables.
func (r Result) Differences() (n int) {
	for _, t := range r.Tables {
		n += t.Differences
	}
	return n
}

// Write prints the result for people.
func (r Result) Write(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TABLE\tOLD\tdn0\tdn1\tdn2\tdn3\tDIFFERENCES")
	for _, t := range r.Tables {
		fmt.Fprintf(table, "%s\t%s\t", t.Name, comma(t.SourceRows))
		for _, rows := range t.ShardRows {
			fmt.Fprintf(table, "%s\t", comma(rows))
		}
		fmt.Fprintln(table, comma(t.Differences))
	}
	_ = table.Flush() // The caller's writer reports its own failure.
	fmt.Fprintf(w, "\n%s differences after %s live transactions, one kill -9 and the cutover.\n", comma(r.Differences()), comma(r.Transactions))
}

func comma(n int) string { return humanize.Comma(int64(n)) }

func compare(ctx context.Context, source, target *sql.DB) ([]Table, error) {
	tables := make([]Table, len(placements))
	for i, p := range placements {
		t := &tables[i]
		t.Name = p.table
		if err := source.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+oldTable+p.table).Scan(&t.SourceRows); err != nil {
			return nil, err
		}
		selectRows := "SELECT JSON_ARRAY(" + p.columns + ") FROM "
		for shard := range shards {
			want, err := readSet(ctx, source, selectRows+oldTable+p.table+" WHERE "+strings.ReplaceAll(p.belongs, "{shard}", fmt.Sprint(shard)))
			if err != nil {
				return nil, err
			}
			got, err := readShard(ctx, target, selectRows, fmt.Sprint("parcels_", shard), p.table)
			if err != nil {
				return nil, err
			}
			t.ShardRows[shard] = len(got)
			t.Differences += absent(want, got) + absent(got, want)
		}
	}
	return tables, nil
}

// readShard treats a table that the shard does not have as empty.
func readShard(ctx context.Context, db *sql.DB, selectRows, database, table string) (map[string]bool, error) {
	tables, err := readSet(ctx, db, "SHOW TABLES FROM "+database)
	if err != nil || !tables[table] {
		return nil, err
	}
	return readSet(ctx, db, selectRows+database+"."+table)
}

func readSet(ctx context.Context, db *sql.DB, query string) (map[string]bool, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	set := map[string]bool{}
	for rows.Next() {
		var row string
		if err := rows.Scan(&row); err != nil {
			return nil, err
		}
		set[row] = true
	}
	return set, rows.Err()
}

// absent counts the members of a that b lacks.
func absent(a, b map[string]bool) (n int) {
	for row := range a {
		if !b[row] {
			n++
		}
	}
	return n
}
