about: After a MyISAM write the log may hold rows that a rollback undid.
matrix: true
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE plain (id INT) ENGINE = MyISAM
rows: INSERT INTO t VALUES (1)
changes:
  - BEGIN; INSERT INTO t VALUES (2); SAVEPOINT s; INSERT INTO t VALUES (3); COMMIT
  - BEGIN; INSERT INTO t VALUES (4); SAVEPOINT s; INSERT INTO t VALUES (5); INSERT INTO plain VALUES (1); ROLLBACK TO s; COMMIT
  - BEGIN; DELETE FROM t; INSERT INTO plain VALUES (2); ROLLBACK; INSERT INTO plain VALUES (3)
expect:
  - {query: SELECT * FROM t, rows: ["1", "2", "3", "4"]}
