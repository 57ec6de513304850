about: Each rule puts rows where its definition says, at the edges too, and moves them when their key changes.
shards: 3
schema: |
  CREATE TABLE by_mod (id INT PRIMARY KEY, k BIGINT);
  CREATE TABLE by_range (id INT PRIMARY KEY, k INT);
  CREATE TABLE by_map (id INT PRIMARY KEY, k CHAR(2));
  CREATE TABLE child (id INT PRIMARY KEY, parent_k INT);
  CREATE TABLE everywhere (id INT PRIMARY KEY, k INT);
  CREATE TABLE unsharded (id INT PRIMARY KEY, k INT)
tables: |
  - {name: by_mod, shard: {column: k, function: mod}}
  - name: by_range
    shard: {column: k, function: range, ranges: [{below: 0, target: dn1}, {from: 0, below: 10, target: dn0}], default: dn2}
  - name: by_map
    shard: {column: k, function: map, map: [{values: [EU, UK], target: dn2}, {values: [US], target: dn1}], default: dn0}
  - {name: child, parent: {table: by_range, column: parent_k, references: k}}
  - {name: everywhere, global: true}
  - {name: unsharded, targets: [dn1]}
rows: |
  INSERT INTO by_mod VALUES (1, -9223372036854775808), (2, -1), (3, 0), (4, 9223372036854775806);
  INSERT INTO by_range VALUES (1, -1), (2, 0), (3, 9), (4, 10), (5, NULL);
  INSERT INTO by_map VALUES (1, 'EU'), (2, 'UK'), (3, 'US'), (4, 'JP'), (5, NULL);
  INSERT INTO child SELECT * FROM by_range;
  INSERT INTO everywhere VALUES (1, 1), (2, 2);
  INSERT INTO unsharded VALUES (1, 1), (2, 2)
changes:
  - |
    UPDATE by_mod SET k = k + 1; UPDATE by_range SET k = k + 1; UPDATE child SET parent_k = parent_k + 1;
    UPDATE by_map SET k = IF(k = 'US', 'UK', 'US');
    UPDATE everywhere SET id = id + 10; DELETE FROM unsharded WHERE id = 1
compare:
  by_mod: (k % 3 + 3) % 3
  by_range: CASE WHEN k < 0 THEN 1 WHEN k < 10 THEN 0 ELSE 2 END
  by_map: CASE WHEN k IN ('EU', 'UK') THEN 2 WHEN k = 'US' THEN 1 ELSE 0 END
  child: CASE WHEN parent_k < 0 THEN 1 WHEN parent_k < 10 THEN 0 ELSE 2 END
  everywhere: global
  unsharded: "1"
