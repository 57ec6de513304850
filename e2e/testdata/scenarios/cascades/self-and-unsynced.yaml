about: A cascade can start in, or pass through, a table that is not synced, and go round one table.
tables: |
  - {name: t, shard: {column: team_id, function: mod}}
schema: |
  CREATE TABLE org (id INT PRIMARY KEY);
  CREATE TABLE team (id INT PRIMARY KEY, org_id INT, FOREIGN KEY (org_id) REFERENCES org (id) ON DELETE CASCADE);
  CREATE TABLE t (id INT PRIMARY KEY, team_id INT NOT NULL, boss INT,
    FOREIGN KEY (team_id) REFERENCES team (id) ON DELETE CASCADE ON UPDATE CASCADE, FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE)
rows: |
  INSERT INTO org VALUES (1), (2); INSERT INTO team VALUES (1, 1), (2, 2), (3, 2);
  INSERT INTO t VALUES (1, 1, NULL), (2, 2, 1), (3, 3, NULL), (4, 2, 3), (5, 3, 4), (6, 2, 5), (7, 3, NULL)
changes:
  - DELETE FROM t WHERE id = 3; UPDATE team SET id = 8 WHERE id = 3
  - DELETE FROM org WHERE id = 1
compare: {t: team_id % 2}
expect:
  - {on: dn0, query: SELECT * FROM t, rows: [7|8|NULL]}
