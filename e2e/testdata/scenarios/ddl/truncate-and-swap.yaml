about: These statements remove or replace rows without one row event.
matrix: true
paths: [stream]
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, n INT);
  CREATE TABLE t_new (id INT PRIMARY KEY, s TEXT); INSERT INTO t_new VALUES (5, 'five'), (6, 'six')
rows: INSERT INTO t VALUES (1, 1), (2, 2)
changes:
  - |
    SET @truncate = CONCAT('/* nightly */ TRUNCATE ', DATABASE(), '.t'), @insert = CONCAT('INSERT INTO ', DATABASE(), '.t VALUES (3, 3)');
    USE mysql; PREPARE s FROM @truncate; EXECUTE s; PREPARE s FROM @insert; EXECUTE s
  - RENAME TABLE t TO t_old, t_new TO t; INSERT INTO t VALUES (7, 'seven'); DROP TABLE t_old
expect:
  - {query: SELECT * FROM t, rows: [5|five, 6|six, 7|seven]}
