about: An update that takes a row out of every range stops the job, and the row stays where it was.
schema: CREATE TABLE t (id INT PRIMARY KEY, k INT)
tables: |
  - {name: t, shard: {column: k, function: range, ranges: [{below: 10, target: dn0}, {from: 10, below: 20, target: dn1}]}}
rows: INSERT INTO t VALUES (4711, 19)
changes:
  - UPDATE t SET k = 20
halt: ["4711", default]
expect:
  - {query: SELECT * FROM t, rows: [4711|19]}
