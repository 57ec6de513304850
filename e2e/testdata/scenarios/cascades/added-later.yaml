about: A foreign key that DDL adds must cascade from then on, also once its parent has another name.
matrix: true
paths: [stream]
schema: CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE t (id INT PRIMARY KEY, pid INT)
rows: INSERT INTO p VALUES (1), (2), (3), (4), (5); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5)
changes:
  - ALTER TABLE t ADD FOREIGN KEY (pid) REFERENCES p (id) ON DELETE CASCADE; DELETE FROM p WHERE id = 1
  - RENAME TABLE p TO q; ALTER TABLE q CHANGE id code INT; ALTER TABLE t CHANGE pid code INT; DELETE FROM q WHERE code = 2
  - SET foreign_key_checks = 0; DROP TABLE q
  - SET foreign_key_checks = 0; CREATE TABLE q (code INT PRIMARY KEY); INSERT INTO q VALUES (3), (4), (5)
  - DELETE FROM q WHERE code = 4; RENAME TABLE q TO displaced; CREATE TABLE q LIKE displaced
  - ALTER TABLE t DROP FOREIGN KEY t_ibfk_1; DELETE FROM displaced WHERE code = 3; DROP TABLE displaced
expect:
  - {query: SELECT id FROM t, rows: ["3", "5"]}
