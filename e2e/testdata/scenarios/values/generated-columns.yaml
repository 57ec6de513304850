about: A generated column is not written, but one with a generated default is.
matrix: true
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, v INT AS (id + 1) VIRTUAL, made DATETIME DEFAULT CURRENT_TIMESTAMP,
    s INT AS (n * 2) STORED, n INT)
rows: INSERT INTO t (id, made, n) VALUES (1, '2001-02-03', 8)
changes:
  - UPDATE t SET n = 9
expect:
  - {query: SELECT * FROM t, rows: ["1|2|2001-02-03 00:00:00|18|9"]}
