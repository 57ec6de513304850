about: The same index means another label on a target that lists them in another order.
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, colour ENUM('2', '1', 'x'))
target: CREATE TABLE t (id INT PRIMARY KEY, colour ENUM('x', '1', '2'))
rows: INSERT INTO t VALUES (1, '2')
halt: [colour]
expect:
  - {query: SELECT * FROM t, rows: []}
