about: A row whose shard key changes must leave its former shard.
matrix: true
schema: CREATE TABLE t (id INT PRIMARY KEY, tenant INT NOT NULL)
tables: |
  - {name: t, shard: {column: tenant, function: mod}}
rows: INSERT INTO t VALUES (8, 1), (9, 2), (10, -3)
changes:
  - UPDATE t SET tenant = 2 WHERE id = 8
  - BEGIN; UPDATE t SET tenant = 1 WHERE id = 9; UPDATE t SET tenant = 4 WHERE id = 9; COMMIT
compare:
  t: ABS(tenant) % 2
expect:
  - {on: dn0, query: SELECT * FROM t, rows: [8|2, 9|4]}
  - {on: dn1, query: SELECT * FROM t, rows: [10|-3]}
