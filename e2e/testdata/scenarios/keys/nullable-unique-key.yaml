about: A unique key that allows NULL cannot tell two rows apart.
paths: [copy]
schema: CREATE TABLE t (id INT, b INT, UNIQUE (b))
rows: INSERT INTO t VALUES (1, NULL), (1, NULL)
halt: [ALTER TABLE, PRIMARY KEY]
