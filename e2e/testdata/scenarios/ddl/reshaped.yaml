about: A change must reach every placement under its own names, and spare what the operator made different.
paths: [stream]
tables: |
  - name: t
    shard: {column: id, function: mod}
    rename: u
    columns: [{name: a, rename: renamed}, {name: secret, drop: true}]
    also: [{rename: everywhere, global: true}]
schema: CREATE TABLE t (id INT PRIMARY KEY, a INT, secret INT, b VARCHAR(5) CHARSET latin1, qty INT, KEY (secret))
target: CREATE TABLE u (id INT PRIMARY KEY, renamed INT, b VARCHAR(50) CHARSET utf8mb4, QTY BIGINT, own INT DEFAULT 9)
rows: INSERT INTO t VALUES (1, 2, 3, 'é', 4)
changes:
  - ALTER TABLE t MODIFY a BIGINT, CHANGE b c VARCHAR(9) CHARSET latin1, ADD d INT DEFAULT 5, ADD KEY both_ (secret, a)
  - ALTER TABLE t ADD made DATETIME DEFAULT CURRENT_TIMESTAMP; INSERT INTO t (id, a, c, qty) VALUES (2, 5000000000, 'ü', 6)
expect:
  - {query: "SELECT id, renamed, HEX(c), qty, own, d, made IS NULL FROM u", rows: [1|2|C3A9|4|9|5|0, 2|5000000000|C3BC|6|9|5|0]}
  - {on: dn0, query: "SELECT id, a, secret, c, d FROM everywhere", rows: [1|2|3|é|5, 2|5000000000|NULL|ü|5]}
  - {on: dn0, query: "SELECT column_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'u' AND index_name = 'both_'", rows: [renamed]}
