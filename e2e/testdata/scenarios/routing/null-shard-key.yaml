about: A row that no rule covers stops the job and is named; it is never dropped.
schema: CREATE TABLE t (id INT PRIMARY KEY, tenant INT)
tables: |
  - {name: t, shard: {column: tenant, function: mod}}
rows: INSERT INTO t VALUES (4711, NULL)
halt: ["4711", tenant, default]
