about: A table that a pattern covers joins the job, and a renamed one keeps its rows and its rule.
tables: |
  - {name: orders, shard: {column: id, function: mod}}
  - {name: items, parent: {table: orders, column: order_id, references: id}}
  - {name: "log_*", global: true}
schema: |
  CREATE TABLE orders (id INT PRIMARY KEY); CREATE TABLE log_1 (id INT PRIMARY KEY);
  CREATE TABLE items (id INT PRIMARY KEY, order_id INT, CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE)
rows: INSERT INTO orders VALUES (1), (2), (3); INSERT INTO items VALUES (10, 1), (20, 2), (30, 3); INSERT INTO log_1 VALUES (1)
changes:
  - |
    CREATE TABLE log_2 LIKE log_1; INSERT INTO log_2 VALUES (2); ALTER TABLE log_2 ADD n INT DEFAULT 2;
    CREATE TABLE log_brief (id INT); DROP TABLE log_brief; CREATE TABLE IF NOT EXISTS log_1 (other INT)
  - RENAME TABLE orders TO purchases; ALTER TABLE log_1 ADD n INT, RENAME log_3; DELETE FROM purchases WHERE id = 1
  - INSERT INTO purchases VALUES (4); INSERT INTO items VALUES (40, 4); INSERT INTO log_3 VALUES (3, 3)
compare: {purchases: id % 2, items: order_id % 2, log_2: global, log_3: global}
expect:
  - {on: dn0, query: SHOW TABLES, rows: [_binsync_ledger, _binsync_tables, items, log_2, log_3, purchases]}
  - {on: dn0, query: SELECT referenced_table_name FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE(), rows: [purchases]}
