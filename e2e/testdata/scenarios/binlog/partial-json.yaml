about: An update that is logged as edits to a JSON document must not be dropped or half applied.
servers: ["8.0", "8.4", "9.6"]
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, j JSON, n INT)
rows: INSERT INTO t VALUES (1, JSON_OBJECT('a', 1, 'b', 1, 'pad', REPEAT('x', 2000)), 0)
changes:
  - SET binlog_row_value_options = 'PARTIAL_JSON'; UPDATE t SET j = JSON_SET(j, '$.a', 2, '$.b', 3), n = 5
halt: [partial JSON, binsync recopy t]
expect:
  - {query: "SELECT j->'$.a', j->'$.b', n FROM t", rows: [1|1|0]}
