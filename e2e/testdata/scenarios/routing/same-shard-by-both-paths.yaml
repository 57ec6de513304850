about: A key must hash alike whether a SELECT or the binlog delivered it, or an update leaves the row on two shards.
matrix: true
shards: 3
schema: |
  CREATE TABLE padded (id INT PRIMARY KEY, k BINARY(8), n INT);
  CREATE TABLE huge (id INT PRIMARY KEY, k BIGINT UNSIGNED, n INT);
  CREATE TABLE money (id INT PRIMARY KEY, k DECIMAL(12,3), n INT);
  CREATE TABLE latin (id INT PRIMARY KEY, k CHAR(9) CHARSET latin1, n INT);
  CREATE TABLE numbers (n INT PRIMARY KEY);
  INSERT INTO numbers VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11)
tables: |
  - {name: numbers, exclude: true}
  - {name: "*", shard: {column: k, function: hash}}
rows: |
  INSERT INTO padded SELECT n, CHAR(n), 0 FROM numbers;
  INSERT INTO huge SELECT n, 18446744073709551615 - n, 0 FROM numbers;
  INSERT INTO money SELECT n, (n - 6) / 4, 0 FROM numbers;
  INSERT INTO latin SELECT n, CONCAT(_latin1 x'E980', n, '  '), 0 FROM numbers
changes:
  - UPDATE padded SET n = 1; UPDATE huge SET n = 1; UPDATE money SET n = 1; UPDATE latin SET n = 1
compare: {padded: anywhere, huge: anywhere, money: anywhere, latin: anywhere}
