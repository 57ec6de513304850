about: Different bytes collide in a case-insensitive prefix index.
paths: [copy, stream, replay]
schema: CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20) COLLATE utf8mb4_general_ci, UNIQUE (s(4)))
rows: INSERT INTO t VALUES (6, 'lane-a')
changes:
  - INSERT INTO t VALUES (2, 'road-a'); DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (4, 'ROAD-b')
  - UPDATE t SET s = 'path' WHERE id = 6; INSERT INTO t VALUES (0, 'Lane-b')
expect:
  - {query: SELECT * FROM t, rows: [0|Lane-b, 4|ROAD-b, 6|path]}
