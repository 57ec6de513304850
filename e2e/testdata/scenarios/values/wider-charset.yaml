about: A target that keeps text in a wider character set gets the same characters, and finds its keys.
matrix: true
shards: 1
tables: "- {name: t}"
schema: CREATE TABLE t (k VARCHAR(9) CHARSET latin1 COLLATE latin1_bin PRIMARY KEY, body TEXT CHARSET latin1)
target: CREATE TABLE t (k VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_bin PRIMARY KEY, body MEDIUMTEXT CHARSET utf8mb4)
rows: INSERT INTO t VALUES (x'E9', REPEAT(x'80', 40000)), (x'C3A9', x'FF')
changes:
  - INSERT INTO t VALUES (x'FC', x'E4'); DELETE FROM t WHERE k = x'C3A9'
expect:
  - {query: "SELECT k, LEFT(body, 2), CHAR_LENGTH(body) FROM t", rows: [é|€€|40000, ü|ä|1]}
