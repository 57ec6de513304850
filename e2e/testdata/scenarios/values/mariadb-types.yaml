about: MariaDB logs compressed values, hidden hash columns, and addresses without their trailing zeros.
servers: [mariadb]
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, u UUID, a INET6, b INET4, v VARCHAR(255) CHARSET latin1 COMPRESSED,
    c BLOB COMPRESSED, j JSON, link TEXT, UNIQUE (link))
rows: |
  INSERT INTO t VALUES (1, '6ccd780c-baba-1026-9564-5b8c65600000', '2001:db8::', '10.0.0.0', REPEAT('v', 255), REPEAT('c', 900), '[1.50]', 'x'),
    (2, UUID(), '::', '0.0.0.0', 'short', '', '{ }', 'y')
changes:
  - UPDATE t SET link = CONCAT(link, '!')
expect:
  - query: SELECT u, a, b, LENGTH(v), LENGTH(c), j, link FROM t WHERE id = 1
    rows: ["6ccd780c-baba-1026-9564-5b8c65600000|2001:db8::|10.0.0.0|255|900|[1.50]|x!"]
