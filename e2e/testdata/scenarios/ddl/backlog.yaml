about: Old rows must be decoded with the definition of their time, although the column count stays the same.
matrix: true
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)
rows: INSERT INTO t VALUES (7, 1, 2), (8, 3, 4)
changes:
  - |
    INSERT INTO t VALUES (1, 10, 20);
    ALTER TABLE t MODIFY b INT AFTER id; INSERT INTO t (id, a, b) VALUES (2, 10, 20);
    ALTER TABLE t CHANGE a b INT, CHANGE b a INT; INSERT INTO t (id, a, b) VALUES (3, 20, 10);
    ALTER TABLE t ADD c INT UNSIGNED NOT NULL DEFAULT 4000000000 FIRST; UPDATE t SET c = c + 1 WHERE id = 1;
    ALTER TABLE t DROP c, ADD c VARCHAR(5) CHARSET utf8mb4 DEFAULT 'é😀'; UPDATE t SET c = 'x' WHERE id = 2
expect:
  - {query: "SELECT id, a, b, c FROM t WHERE id < 4", rows: [1|20|10|é😀, 2|20|10|x, 3|20|10|é😀]}
