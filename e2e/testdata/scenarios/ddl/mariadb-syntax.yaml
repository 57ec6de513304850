about: A default that calls UUID() gives each server other values.
servers: [mariadb]
paths: [stream]
schema: CREATE TABLE t (id INT PRIMARY KEY)
rows: INSERT INTO t VALUES (1), (2)
changes:
  - ALTER TABLE t ADD u CHAR(36) DEFAULT (UUID())
  - /*M!100100 ALTER ONLINE TABLE IF EXISTS t NOWAIT ADD COLUMN IF NOT EXISTS j JSON */; UPDATE t SET j = '[1]'
  - SET STATEMENT lock_wait_timeout = 9 FOR CREATE OR REPLACE TABLE t SELECT 1 AS id UNION SELECT 4; ALTER TABLE t ADD PRIMARY KEY (id)
