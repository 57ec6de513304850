about: A server fills or converts some columns in its own way, and the targets must end with the source's values.
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT, s VARCHAR(9), e ENUM('a', 'b'))
rows: INSERT INTO t VALUES (1, 1000, 'long text', 'a'), (2, NULL, '12', 'b'), (3, 3, 'x', 'b')
changes:
  - ALTER TABLE t ADD made DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)
  - ALTER TABLE t ADD serial INT NOT NULL AUTO_INCREMENT UNIQUE
  - SET time_zone = '+03:00'; ALTER TABLE t ADD since TIMESTAMP NOT NULL DEFAULT '2020-01-01 00:00:00'
  - ALTER TABLE t ADD f FLOAT DEFAULT 1.0000001
  - SET sql_mode = ''; ALTER TABLE t MODIFY n TINYINT NOT NULL, MODIFY s VARCHAR(2)
  - ALTER TABLE t MODIFY e ENUM('b', 'c', 'a'); UPDATE t SET e = 'c' WHERE id = 3
  - ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (n, id); DELETE FROM t WHERE id = 3
