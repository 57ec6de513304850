about: SELECT * leaves out the invisible columns and keys that a row image has.
servers: ["8.0", "8.4", "9.6"]
tables: |
  - {name: t, shard: {column: id, function: mod}}
  - {name: keyless, global: true}
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, h INT INVISIBLE, n INT);
  SET sql_generate_invisible_primary_key = ON; CREATE TABLE keyless (n INT); SET sql_generate_invisible_primary_key = OFF
rows: INSERT INTO t (id, h, n) VALUES (1, 41, 42); INSERT INTO keyless VALUES (5), (5)
changes:
  - DELETE FROM keyless WHERE my_row_id = 1
expect:
  - {query: "SELECT id, h, n FROM t", rows: [1|41|42]}
  - {on: dn0, query: "SELECT my_row_id, n FROM keyless", rows: [2|5]}
