about: Text is bytes in its column's character set, even where one of them is a backslash.
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9) CHARSET latin1, b TEXT CHARSET latin1,
    g VARCHAR(9) CHARSET gbk, u VARCHAR(9) CHARSET utf16)
rows: INSERT INTO t VALUES (1, x'8081E9', x'C3A9', x'955C', x'0041D83DDE00')
expect:
  - {query: "SELECT HEX(a), HEX(b), HEX(g), HEX(u) FROM t", rows: [8081E9|C3A9|955C|0041D83DDE00]}
