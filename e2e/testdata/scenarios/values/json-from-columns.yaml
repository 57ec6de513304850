about: A scalar that was made from a column keeps that column's type, which no cast produces.
servers: ["8.0", "8.4", "9.6"]
schema: |
  CREATE TABLE t (id INT PRIMARY KEY, j JSON);
  CREATE TABLE made (ts TIMESTAMP(3), bits BIT(9), tiny TINYBLOB, wide BLOB, fixed BINARY(3));
  INSERT INTO made VALUES ('2020-01-02 03:04:05.678', 261, x'00', x'FF27', x'5C')
rows: INSERT INTO t SELECT 1, JSON_ARRAY(ts, bits, tiny, wide, fixed) FROM made
expect:
  - query: SELECT JSON_TYPE(j->'$[0]'), j->>'$[1]', j->>'$[2]', j->>'$[3]', j->>'$[4]' FROM t
    rows: ["TIMESTAMP|base64:type16:AQU=|base64:type249:AA==|base64:type252:/yc=|base64:type254:XAAA"]
