about: However a write to a table that is not synced is logged, the job goes on.
matrix: true
paths: [stream]
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, n INT);
  CREATE TABLE other (id INT AUTO_INCREMENT PRIMARY KEY, j JSON, body TEXT, n DOUBLE);
  CREATE TABLE keyless (n INT) ENGINE = MyISAM
rows: INSERT INTO t VALUES (1, 0); INSERT INTO other VALUES (1, JSON_OBJECT('a', 1, 'pad', REPEAT('x', 2000)), 'b', 0)
changes:
  - |
    SET binlog_row_image = 'MINIMAL' /*!80003 , binlog_row_value_options = 'PARTIAL_JSON' */;
    UPDATE other SET j = JSON_SET(j, '$.a', 2);
    INSERT INTO keyless VALUES (1);
    SET binlog_format = 'STATEMENT', @v = 'text';
    INSERT INTO other (body, n) SELECT @v, RAND() FROM t;
    UPDATE other JOIN t USING (id) SET other.n = t.n
  - UPDATE t SET n = 1
expect:
  - {query: SELECT * FROM t, rows: [1|1]}
