about: An empty value, a zero byte, the word NULL and NULL are four different things.
schema: CREATE TABLE t (id INT PRIMARY KEY, b BLOB, n INT)
rows: INSERT INTO t VALUES (1, x'', 0), (2, x'00', 0), (3, NULL, 0), (4, 'NULL', 0), (5, '\\N', 0)
changes:
  - UPDATE t SET n = 1
expect:
  - {query: "SELECT id, IFNULL(LENGTH(b), -1) FROM t", rows: [1|0, 2|1, 3|-1, 4|4, 5|2]}
