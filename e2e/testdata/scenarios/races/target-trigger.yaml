about: A trigger on a target would change a row a second time.
paths: [copy]
schema: CREATE TABLE t (id INT PRIMARY KEY, n INT)
target: |
  CREATE TABLE t (id INT PRIMARY KEY, n INT);
  CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 1
rows: INSERT INTO t VALUES (1, 0)
halt: [bump]
expect:
  - {query: SELECT * FROM t, rows: []}
