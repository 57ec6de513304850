about: Zero, partial and impossible dates and negative times are stored values like any other.
schema: CREATE TABLE t (id INT PRIMARY KEY, d DATETIME, x TIME(3), y YEAR)
rows: |
  SET @mode = @@sql_mode, sql_mode = 'ALLOW_INVALID_DATES';
  INSERT INTO t VALUES (1, '0000-00-00', '-00:00:00.250', 0), (2, '2019-00-00', '-838:59:59', 2000), (3, '2019-02-31', 0, 2155);
  SET sql_mode = @mode
expect:
  - query: SELECT d, x, y + 0 FROM t
    rows: ["0000-00-00 00:00:00|-00:00:00.250|0", "2019-00-00 00:00:00|-838:59:59.000|2000", "2019-02-31 00:00:00|00:00:00.000|2155"]
