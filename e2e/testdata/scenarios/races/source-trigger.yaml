about: A trigger's effect arrives with the row, so the trigger itself is left behind.
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, n INT);
  CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 1
rows: INSERT INTO t VALUES (1, 0)
expect:
  - {query: SELECT * FROM t, rows: [1|1]}
  - {query: SHOW TRIGGERS, rows: []}
