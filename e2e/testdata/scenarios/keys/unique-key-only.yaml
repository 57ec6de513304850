about: A unique key without NULLs stands in for a primary key.
paths: [copy, stream, chunk-1]
tuning: {chunk_rows: 2}
schema: CREATE TABLE t (id INT NOT NULL, code CHAR(2) NOT NULL, maybe INT, UNIQUE (maybe), UNIQUE (code, id))
rows: INSERT INTO t VALUES (1, 'a', NULL), (2, 'a', NULL), (1, 'b', NULL)
changes:
  - DELETE FROM t WHERE id = 2; UPDATE t SET id = 4, maybe = 7 WHERE code = 'b'
expect:
  - {query: SELECT * FROM t, rows: [1|a|NULL, 4|b|7]}
