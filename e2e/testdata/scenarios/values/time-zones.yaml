about: The servers are in other time zones than each other, and a TIMESTAMP is an instant.
schema: CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP(6) NULL, dt DATETIME)
rows: |
  SET time_zone = '+00:00';
  INSERT INTO t VALUES (1, '2025-11-02 05:30:00.5', '2025-03-09 02:30:00'), (2, '2025-11-02 06:30:00', '2025-11-02 01:30:00')
expect:
  - query: SELECT UNIX_TIMESTAMP(ts), dt FROM t
    rows: ["1762061400.500000|2025-03-09 02:30:00", "1762065000.000000|2025-11-02 01:30:00"]
