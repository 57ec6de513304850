about: As text, JSON loses the types of its scalars and the last digit of some doubles.
servers: ["5.7", "8.0", "8.4", "9.6"]
schema: CREATE TABLE t (id INT PRIMARY KEY, j JSON, n INT)
rows: |
  INSERT INTO t VALUES
    (1, JSON_ARRAY(3e0, CAST(2.50 AS DECIMAL(6,2)), 9007199254740993, CAST('0.12345678901234567891' AS DECIMAL(22,20))), 0),
    (2, JSON_ARRAY(DATE'2031-03-04', TIME'05:06:07', _binary x'00FE', '2031-03-04'), 0),
    (3, JSON_ARRAY(0.9438860000000001e0, CAST(7 AS UNSIGNED), CAST(7 AS DECIMAL(3,0)), 7), 0)
changes:
  - UPDATE t SET n = 1
expect:
  - query: SELECT JSON_TYPE(j->'$[0]'), JSON_TYPE(j->'$[1]'), JSON_TYPE(j->'$[2]'), JSON_TYPE(j->'$[3]') FROM t
    rows: [DOUBLE|DECIMAL|INTEGER|DECIMAL, DATE|TIME|BLOB|STRING, DOUBLE|UNSIGNED INTEGER|DECIMAL|INTEGER]
  - query: SELECT j->'$[1]', j->'$[2]', j->'$[3]' FROM t WHERE id = 1
    rows: [2.50|9007199254740993|0.12345678901234567891]
