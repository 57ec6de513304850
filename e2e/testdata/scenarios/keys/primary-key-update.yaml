about: A new primary key takes a row from the uncopied part to the copied part, or past the greatest key.
paths: [copy, stream, replay, chunk-1, chunk-2]
tuning: {chunk_rows: 2}
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (10, 1), (20, 2), (30, 3), (40, 4), (900, 5), (1000, 6)
changes:
  - UPDATE t SET id = 3 WHERE id = 900; UPDATE t SET id = 5000 WHERE id = 20
  - BEGIN; UPDATE t SET id = 0 WHERE id = 30; UPDATE t SET id = 30 WHERE id = 40; UPDATE t SET id = 40 WHERE id = 0; COMMIT
expect:
  - {query: SELECT * FROM t, rows: [3|5, 10|1, 30|4, 40|3, 1000|6, 5000|2]}
