package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// pair makes a dataset of two like tables, so that the floor has work for both its connections.
func pair(name string, rows int, columns, values string) dataset {
	t := table{name: "t1", columns: columns, values: values, rows: rows, shardBy: "id", rule: "targets: [binsync_0]"}
	other := t
	other.name = "t2"
	return dataset{name: name, tables: []table{t, other}, shards: 1}
}

func shapes() []dataset {
	rows := *tableRows / 4
	var wideColumns, wideValues strings.Builder
	for i := range 100 {
		fmt.Fprintf(&wideColumns, ", i%d INT, s%[1]d VARCHAR(16)", i)
		fmt.Fprintf(&wideValues, ", n * %d, HEX(n * %[1]d)", i+1)
	}
	small := dataset{name: "1,000 small tables", shards: 1}
	for i := range 1000 {
		small.tables = append(small.tables, table{name: fmt.Sprint("t", i), columns: "id INT PRIMARY KEY, c CHAR(120)", values: "n, " + groups(10), rows: 100, rule: byID})
	}
	named := func(name string, d dataset, delay time.Duration, tls bool) dataset {
		d.name, d.delay, d.tls = name, delay, tls
		return d
	}
	return []dataset{
		pair("UUID keys", rows, "id CHAR(36) PRIMARY KEY, c CHAR(120)", "INSERT(INSERT(INSERT(INSERT(MD5(n), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-'), "+groups(10)),
		pair("composite keys", rows, "a INT, b VARCHAR(20), id INT, c CHAR(120), PRIMARY KEY (a, b, id)", "n DIV 100000, CONCAT('k', n DIV 100), n, "+groups(10)),
		pair("snowflake ids", rows, "id BIGINT PRIMARY KEY, c CHAR(120)", "(n * n << 22) + n % 4096, "+groups(10)),
		pair("200 columns", rows/10, "id INT PRIMARY KEY"+wideColumns.String(), "n"+wideValues.String()),
		pair("1 MB blobs", rows/2000, "id INT PRIMARY KEY, b LONGBLOB", "n, REPEAT(RANDOM_BYTES(1024), 1024)"),
		pair("JSON", rows/2, "id INT PRIMARY KEY, j JSON",
			"n, JSON_OBJECT('id', n, 'name', MD5(n), 'price', n % 1000 / 4e0, 'seen', '2030-01-02', 'tags', JSON_ARRAY('a', 'b', n % 7))"),
		pair("3 unique keys", rows, "id INT PRIMARY KEY, a INT UNIQUE, b CHAR(32) UNIQUE, d BIGINT UNIQUE, c CHAR(120)", "n, -n, MD5(n), n * 7919 % 100000007, "+groups(10)),
		small,
		named("64 shards", baseline(rows, 64), 0, false),
		named("5 ms of delay", baseline(rows, 1), 5*time.Millisecond, false),
		named("TLS", baseline(rows, 1), 0, true),
		named("tiny job", baseline(10, 1), 0, false),
		children("children with the shard key", rows, "shard: {column: customer, function: mod}"),
		children("looked-up children", rows, "parent: {table: orders, column: order_id, references: id}"),
	}
}

func children(name string, rows int, rule string) dataset {
	const orders = 10_000
	return dataset{name: name, shards: 4, tables: []table{
		{name: "orders", columns: "id INT PRIMARY KEY, customer INT", values: "n, n * 7 % 1000", rows: orders, shardBy: "customer", rule: "shard: {column: customer, function: mod}"},
		{
			name: "items", columns: "id INT PRIMARY KEY, order_id INT, customer INT, c CHAR(120), KEY (order_id)", rows: 2 * rows, shardBy: "customer", rule: rule,
			values: fmt.Sprintf("n, n * 31 %% %d + 1, (n * 31 %% %[1]d + 1) * 7 %% 1000, %s", orders, groups(10)),
		},
	}}
}

func benchShapes(l *lab) {
	var lines strings.Builder
	for _, d := range shapes() {
		if *onlyShapes != "" && !slices.ContainsFunc(strings.Split(*onlyShapes, ","), func(part string) bool { return strings.Contains(d.name, part) }) {
			continue
		}
		r := &results{title: d.name}
		l.race(d, true, r, func(j *job) { r.add("verify", j.command("verify").finish()) })
		floor, own := r.median("floor"), r.median("binsync")
		fmt.Fprintf(&lines, "| %s | %d | %.2f | %.2f | %.2f | %.2f | %d | %.2f |\n", d.name, d.rows(),
			floor.wall.Seconds(), own.wall.Seconds(), float64(own.wall)/float64(floor.wall), own.cpu.Seconds(), own.peak/1e6, r.median("verify").wall.Seconds())
	}
	fmt.Fprintf(os.Stdout, "\n| Copy of | Rows | Floor s | binsync s | × floor | CPU s | Peak MB | Verify s |\n|---|---|---|---|---|---|---|---|\n%s", &lines)
}
