about: Rows that collide only on the target would evict each other.
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) COLLATE utf8mb4_bin UNIQUE)
target: CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE)
rows: INSERT INTO t VALUES (2, 'oak'), (4, 'OAK')
halt: [collation]
expect:
  - {query: SELECT * FROM t, rows: []}
