about: The targets may be the only copy left.
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY)
rows: INSERT INTO t VALUES (1), (2)
changes:
  - DROP TABLE t
halt: [DROP TABLE, --skip-ddl]
expect:
  - {query: SELECT id FROM t, rows: ["1", "2"]}
