about: The binlog drops the zero bytes that pad a BINARY key. A CHAR with a binary collation has none.
shards: 1
tables: "- {name: t}"
schema: CREATE TABLE t (k BINARY(4) PRIMARY KEY, c CHAR(4) COLLATE utf8mb4_bin)
rows: INSERT INTO t VALUES (x'7A000000', 'p'), (x'00000000', 'q')
changes:
  - UPDATE t SET c = 'r' WHERE k = x'7A000000'; DELETE FROM t WHERE k = x'00000000'
expect:
  - {query: "SELECT HEX(k), HEX(c) FROM t", rows: [7A000000|72]}
