about: A cascade is not logged, and rewriting a parent on a target must not set one off.
matrix: true
tables: |
  - {name: "*", shard: {column: id, function: mod}}
schema: |
  CREATE TABLE p (id INT PRIMARY KEY, n INT);
  CREATE TABLE c (id INT PRIMARY KEY, pid INT, FOREIGN KEY (pid) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE g (id INT PRIMARY KEY, cid INT, FOREIGN KEY (cid) REFERENCES c (id) ON DELETE CASCADE);
  CREATE TABLE nulled (id INT PRIMARY KEY, cid INT UNIQUE, pid INT,
    FOREIGN KEY (cid) REFERENCES c (id) ON DELETE SET NULL, FOREIGN KEY (pid) REFERENCES p (id) ON UPDATE SET NULL ON DELETE SET NULL)
rows: |
  INSERT INTO p VALUES (1, 0), (2, 0), (3, 0), (4, 0); INSERT INTO c VALUES (10, 1), (21, 2), (30, 3), (41, 4);
  INSERT INTO g VALUES (101, 10), (210, 21), (301, 30); INSERT INTO nulled VALUES (1, 10, 3), (2, 21, 2)
changes:
  - DELETE FROM p WHERE id = 1; UPDATE p SET n = 1 WHERE id = 2; UPDATE p SET id = 6 WHERE id = 3
  - SET foreign_key_checks = 0; DELETE FROM p WHERE id = 4
compare: {p: id % 2, c: id % 2, g: id % 2, nulled: id % 2}
expect:
  - {query: SELECT * FROM c, rows: [21|2, 30|6, 41|4]}
  - {query: SELECT * FROM nulled, rows: [1|NULL|NULL, 2|21|2]}
