about: A geometry keeps its SRID and the order of its axes.
servers: ["8.0", "8.4", "9.6"]
schema: CREATE TABLE t (id INT PRIMARY KEY, p POINT NOT NULL SRID 4326)
rows: INSERT INTO t VALUES (1, ST_GeomFromText('POINT(12 77)', 4326))
changes:
  - UPDATE t SET p = ST_GeomFromText('POINT(13 78)', 4326)
expect:
  - {query: "SELECT ST_AsText(p), ST_SRID(p) FROM t", rows: [POINT(13 78)|4326]}
