about: An id of 0 is a value and asks for no new id, in a batch large enough for LOAD DATA too.
matrix: true
schema: CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, e ENUM('a'), pad BLOB)
rows: |
  SET @mode = @@sql_mode, sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
  INSERT INTO t VALUES (0, 'a', REPEAT('x', 40000)), (1, 'a', ''), (2, 'a', REPEAT('y', 40000));
  SET sql_mode = @mode
expect:
  - {query: "SELECT id, LENGTH(pad) FROM t", rows: [0|40000, 1|0, 2|40000]}
