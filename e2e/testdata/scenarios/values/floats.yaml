about: A SELECT rounds FLOAT to six digits, and FLOAT(M,D) refuses its own greatest value.
schema: CREATE TABLE t (id INT PRIMARY KEY, f FLOAT, m FLOAT(10,2))
rows: INSERT INTO t VALUES (1, 16777215, 99999999.99), (2, 0.7, 0), (3, 1.2345678, -99999999.99)
changes:
  - DELETE FROM t WHERE id = 2
expect:
  - {query: "SELECT CONCAT(f * 1e0), CONCAT(m * 1e0) FROM t", rows: [16777215|100000000, 1.2345677614212036|-100000000]}
