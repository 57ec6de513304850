package main

import (
	"fmt"
	"log"
	"strings"
	"time"
)

// table is filled from a counter n, which runs from 1 to rows.
type table struct {
	name, columns string
	// index is a secondary index that may be built after the rows are in.
	index  string
	values string
	rows   int
	// shardBy is the SQL whose remainder is the row's shard, and rule says the same to binsync.
	shardBy, rule string
}

type dataset struct {
	name   string
	tables []table
	shards int
	delay  time.Duration // added to each round trip
	tls    bool
}

const (
	byID = "shard: {column: id, function: mod}"
	// Random digits in groups, as sysbench writes them.
	digits = "LPAD(FLOOR(RAND() * 1e11), 11, '0')"
)

func groups(n int) string {
	return "CONCAT_WS('-'" + strings.Repeat(", "+digits, n) + ")"
}

func sbtest(name string, rows int) table {
	return table{
		name: name, rows: rows, index: "KEY k_1 (k)", shardBy: "id", rule: byID,
		columns: "id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT ''",
		values:  fmt.Sprintf("n, 1 + FLOOR(RAND() * %d), %s, %s", rows, groups(10), groups(5)),
	}
}

func baseline(rows, shards int) dataset {
	return dataset{name: fmt.Sprint("baseline-", rows), tables: []table{sbtest("sbtest1", rows), sbtest("sbtest2", rows)}, shards: shards}
}

// load replaces the source's tables. It stays out of the binlog, which no contender needs it from.
func (l *lab) load(d dataset) {
	if l.loaded == d.name {
		return
	}
	log.Printf("loading %s", d.name)
	const step = 100_000
	l.exec(l.source.DB(), "DROP DATABASE IF EXISTS "+sourceDB, "CREATE DATABASE "+sourceDB, "CREATE DATABASE IF NOT EXISTS counter",
		"SET cte_max_recursion_depth = 1000000", fmt.Sprintf("CREATE TABLE IF NOT EXISTS counter.c (i INT PRIMARY KEY) IGNORE "+
			"WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT i FROM r", step))
	inTwo(d.tables, func(t table) {
		name := sourceDB + "." + t.name
		statements := []string{"SET sql_log_bin = 0", "CREATE TABLE " + name + " (" + t.columns + ")"}
		for done := 0; done < t.rows; done += step {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT i + %d AS n FROM counter.c WHERE i <= %d) numbers",
				name, t.values, done, t.rows-done))
		}
		if t.index != "" {
			statements = append(statements, "ALTER TABLE "+name+" ADD "+t.index)
		}
		l.exec(l.source.DB(), append(statements, "ANALYZE TABLE "+name, "SET sql_log_bin = 1")...)
	})
	l.loaded = d.name
}

func (d dataset) rows() (n int) {
	for _, t := range d.tables {
		n += t.rows
	}
	return n
}

// compare ends the benchmark unless each database holds exactly its share of the source. Both
// sides are summed by the servers.
func (l *lab) compare(d dataset, databases []string) {
	inTwo(d.tables, func(t table) {
		columns := scalar[string](l, l.source.DB(), "SELECT /*+ SET_VAR(group_concat_max_len = 100000) */ GROUP_CONCAT(column_name ORDER BY ordinal_position) "+
			"FROM information_schema.columns WHERE table_schema = '"+sourceDB+"' AND table_name = '"+t.name+"'")
		sum := "CONCAT(COUNT(*), ' rows, sum ', IFNULL(SUM(CRC32(CONCAT_WS('|', " + columns + "))), 0))"
		for shard, database := range databases {
			want := scalar[string](l, l.source.DB(), fmt.Sprintf("SELECT %s FROM %s.%s WHERE %s", sum, sourceDB, t.name, t.on(shard, len(databases))))
			if got := scalar[string](l, l.target.DB(), fmt.Sprintf("SELECT %s FROM %s.%s", sum, database, t.name)); got != want {
				check(fmt.Errorf("%s.%s has %s; the source has %s", database, t.name, got, want))
			}
			if t.index != "" {
				l.exec(l.target.DB(), fmt.Sprintf("SELECT 1 FROM %s.%s FORCE INDEX (%s) LIMIT 1", database, t.name, strings.Fields(t.index)[1]))
			}
		}
	})
}

func (t table) on(shard, shards int) string {
	if shards == 1 {
		return "TRUE"
	}
	return fmt.Sprintf("MOD(%s, %d) = %d", t.shardBy, shards, shard)
}
