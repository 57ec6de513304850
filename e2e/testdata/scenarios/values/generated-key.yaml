about: A generated key finds its row, though it is never written.
servers: ["5.7", "8.0", "8.4", "9.6"]
shards: 1
tables: "- {name: t}"
schema: CREATE TABLE t (s VARCHAR(9), h BINARY(32) AS (UNHEX(SHA2(s, 256))) STORED PRIMARY KEY)
rows: INSERT INTO t (s) VALUES ('k'), ('K')
changes:
  - DELETE FROM t WHERE h = UNHEX(SHA2('k', 256))
expect:
  - {query: SELECT s FROM t, rows: [K]}
