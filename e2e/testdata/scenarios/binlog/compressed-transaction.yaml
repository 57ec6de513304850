about: Rows inside a compressed transaction are decoded like any others.
servers: ["8.0", "8.4", "9.6"]
schema: CREATE TABLE t (id INT PRIMARY KEY, j JSON, at TIMESTAMP(6) NULL, body TEXT)
rows: INSERT INTO t VALUES (1, NULL, NULL, 'old')
changes:
  - |
    SET binlog_transaction_compression = ON, time_zone = '+05:30';
    BEGIN;
    INSERT INTO t VALUES (2, '{"a": 1.0, "b": 18446744073709551615}', '2024-03-31 02:30:00.000001', REPEAT('abc', 9000));
    UPDATE t SET body = REPEAT('z', 5000) WHERE id = 1;
    COMMIT
  - SET binlog_transaction_compression = ON; UPDATE t SET id = 4 WHERE id = 1
expect:
  - {query: "SELECT id, LENGTH(body), j, UNIX_TIMESTAMP(at) FROM t", rows: ['2|27000|{"a": 1.0, "b": 18446744073709551615}|1711832400.000001', 4|5000|NULL|NULL]}
