about: A write that is logged as a statement has no rows to carry.
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (1, 0)
changes:
  - SET binlog_format = 'STATEMENT'; UPDATE t SET n = n + 1
halt: [binsync recopy t]
expect:
  - {query: SELECT * FROM t, rows: [1|0]}
