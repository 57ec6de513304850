about: Keys sort by their collation, not by their bytes, so nothing may guess whether the copy has passed one.
paths: [copy, stream, chunk-2]
tuning: {chunk_rows: 2}
schema: CREATE TABLE t (k VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n INT)
tables: |
  - {name: t, shard: {column: n, function: mod}}
rows: INSERT INTO t VALUES ('ant', 0), ('Bee', 0), ('cat', 0), ('Dog', 0), ('éel', 0), ('Fox', 0)
changes:
  - UPDATE t SET n = 1 WHERE k IN ('ant', 'Fox')
  - UPDATE t SET k = 'BEE' WHERE k = 'Bee'; UPDATE t SET k = 'eel' WHERE k = 'éel'
  - BEGIN; DELETE FROM t WHERE k = 'cat'; INSERT INTO t VALUES ('CAT ', 2); COMMIT
compare: {t: n % 2}
expect:
  - {query: SELECT * FROM t, rows: [ant|1, BEE|0, CAT |2, Dog|0, eel|0, Fox|1]}
