about: A target that keeps text in a wider character set gets the same characters, not the same bytes.
matrix: true
shards: 1
tables: "- {name: t}"
schema: CREATE TABLE t (id INT PRIMARY KEY, body TEXT CHARSET latin1)
target: CREATE TABLE t (id INT PRIMARY KEY, body MEDIUMTEXT CHARSET utf8mb4)
rows: INSERT INTO t VALUES (1, REPEAT(x'80', 40000))
changes:
  - INSERT INTO t VALUES (2, x'C3A9')
expect:
  - {query: "SELECT LEFT(body, 2), CHAR_LENGTH(body) FROM t", rows: [€€|40000, Ã©|2]}
