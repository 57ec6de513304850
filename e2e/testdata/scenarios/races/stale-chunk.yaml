about: A chunk that was read before a change must not undo it or revive a deleted row.
paths: [chunk-1]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (1, 0), (2, 0)
changes:
  - UPDATE t SET n = 1 WHERE id = 1; DELETE FROM t WHERE id = 2
expect:
  - {query: SELECT * FROM t, rows: [1|1]}
