about: A column that a MINIMAL row image leaves out must not become NULL.
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY, body TEXT, n INT)
rows: INSERT INTO t VALUES (1, 'keep', 0)
changes:
  - SET binlog_row_image = 'MINIMAL'; UPDATE t SET n = 1
halt: [without all its columns, binlog., binsync recopy t]
expect:
  - {query: SELECT * FROM t, rows: [1|keep|0]}
