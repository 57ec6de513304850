about: Two rows swap a unique value, which no order of their net changes can do without a collision.
matrix: true
paths: [copy, stream, replay, chunk-1, chunk-2]
tuning: {chunk_rows: 1}
schema: CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE)
rows: INSERT INTO t VALUES (2, 10), (4, 20)
changes:
  - BEGIN; UPDATE t SET u = 99 WHERE id = 2; UPDATE t SET u = 10 WHERE id = 4; UPDATE t SET u = 20 WHERE id = 2; COMMIT
expect:
  - {on: dn0, query: SELECT * FROM t, rows: [2|20, 4|10]}
