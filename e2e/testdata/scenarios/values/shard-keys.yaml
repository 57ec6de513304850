about: A shard key has the same bytes in the copy as in the stream, or its row would be on two shards.
tables: |
  - {name: padded, shard: {column: k, function: hash}}
  - {name: exact, shard: {column: k, function: hash}}
  - {name: latin, shard: {column: k, function: hash}}
  - {name: large, shard: {column: k, function: hash}}
schema: |
  CREATE TABLE padded (id INT PRIMARY KEY, k BINARY(8), n INT);
  CREATE TABLE exact (id INT PRIMARY KEY, k DECIMAL(12,3) ZEROFILL, n INT);
  CREATE TABLE latin (id INT PRIMARY KEY, k CHAR(8) CHARSET latin1 COLLATE latin1_bin, n INT);
  CREATE TABLE large (id INT PRIMARY KEY, k BIGINT UNSIGNED, n INT)
rows: |
  INSERT INTO padded VALUES (1, 'a', 0), (2, 'b', 0), (3, 'c', 0), (4, 'd', 0), (5, 'e', 0), (6, 'f', 0), (7, '', 0), (8, 'h', 0);
  INSERT INTO exact SELECT id, id / 2, 0 FROM padded;
  INSERT INTO latin SELECT id, CONCAT(CHAR(224 + id), ' '), 0 FROM padded;
  INSERT INTO large SELECT id, 18446744073709551615 - id, 0 FROM padded
changes:
  - UPDATE padded SET n = 1; UPDATE exact SET n = 1; UPDATE latin SET n = 1; UPDATE large SET n = 1
expect:
  - {query: "SELECT id * n FROM padded", rows: &once [1, 2, 3, 4, 5, 6, 7, 8]}
  - {query: "SELECT id * n FROM exact", rows: *once}
  - {query: "SELECT id * n FROM latin", rows: *once}
  - {query: "SELECT id * n FROM large", rows: *once}
