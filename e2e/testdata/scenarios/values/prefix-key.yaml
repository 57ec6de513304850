about: Under a collation, a range over a prefix index skips rows, since ß is ss and a prefix counts characters.
matrix: true
shards: 1
tuning: {chunk_rows: "1"}
tables: "- {name: t}"
schema: CREATE TABLE t (k TEXT COLLATE utf8mb4_unicode_ci, e ENUM('z', 'a'), PRIMARY KEY (k(3), e))
rows: INSERT INTO t VALUES ('ssaz', 'z'), ('ssaz', 'a'), ('ßab', 'z'), ('ßac', 'a'), ('', 'z')
changes:
  - DELETE FROM t WHERE k = 'ssaz' AND e = 'a'
expect:
  - {query: SELECT * FROM t, rows: [ssaz|z, ßab|z, ßac|a, "|z"]}
