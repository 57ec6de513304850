about: A later chunk copies a new row, so its insert and delete do not cancel out.
paths: [replay, chunk-1]
tuning: {chunk_rows: 1}
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (1, 0), (9, 0)
changes:
  - INSERT INTO t VALUES (5, 0), (6, 0)
  - DELETE FROM t WHERE id = 5
expect:
  - {query: SELECT * FROM t, rows: [1|0, 6|0, 9|0]}
