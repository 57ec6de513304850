about: No statement about something else may stop the job, whatever its syntax.
matrix: true
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE other (id INT PRIMARY KEY, n INT)
rows: INSERT INTO t VALUES (1, 1)
changes:
  - |
    CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 1;
    CREATE PROCEDURE p() BEGIN TRUNCATE t; ALTER TABLE t DROP n; END;
    CREATE VIEW v AS SELECT * FROM t; RENAME TABLE v TO w; DROP VIEW w;
    CREATE EVENT e ON SCHEDULE AT '2037-01-01' DISABLE DO DROP TABLE t;
    /* DROP TABLE t */ ALTER TABLE other ADD g POINT, COMMENT ', RENAME t';
    SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; CREATE TABLE "t""x" (a INT) COMMENT '\'; DROP TABLE "t""x";
    SET NAMES gbk; CREATE TABLE `表表` (a INT); SET NAMES utf8mb4;
    CREATE TEMPORARY TABLE scratch (a INT); ANALYZE TABLE t; OPTIMIZE TABLE t; ALTER TABLE t DISABLE KEYS;
    INSERT INTO t VALUES (2, 2)
  - SET binlog_format = 'STATEMENT'; INSERT INTO other (id, n) SELECT * FROM t; UPDATE other o JOIN t USING (id) SET o.n = 0
expect:
  - {query: SELECT * FROM t, rows: [1|1, 2|3]}
