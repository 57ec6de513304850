about: Rows could belong elsewhere once the shard column has another type.
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (1, 1)
changes:
  - INSERT INTO t VALUES (2, 2); ALTER TABLE t MODIFY id VARCHAR(9); INSERT INTO t VALUES (3, 3)
halt: [column id, ALTER TABLE t MODIFY id, --skip-ddl]
expect:
  - {query: SELECT id FROM t, rows: ["1", "2"]}
