about: A label of digits is no index, and index 0 is not the empty label.
schema: CREATE TABLE t (id INT PRIMARY KEY, e ENUM('2', '1', ''))
rows: SET sql_mode = ''; INSERT INTO t VALUES (1, '2'), (2, '1'), (3, 3), (4, 'no such label'); SET sql_mode = DEFAULT
expect:
  - {query: "SELECT id, e + 0 FROM t", rows: [1|1, 2|2, 3|3, 4|0]}
