package e2e

import (
	"fmt"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestAddedTablesAreCopiedAlone(t *testing.T) {
	t.Parallel()
	j := sbtestJob(t, rig.Options{}, 300)
	j.Tables = byID
	j.Source.Exec("CREATE TABLE notes (id INT PRIMARY KEY, t_id INT NOT NULL); INSERT INTO notes SELECT n, 301 - n FROM " + rig.Sequence(300))
	j.Once()
	// A copy of t would undo this mark.
	j.Targets[0].Exec("UPDATE t SET pad = 'mark' WHERE id = 2")
	j.Source.Exec("UPDATE notes SET t_id = 5 WHERE id < 10; DELETE FROM t WHERE id = 9")

	j.Tables += "\n- {name: notes, parent: {table: t, column: t_id, references: id}}"
	j.Once()
	j.Same("notes", rig.Mod("t_id"))
	j.Targets[0].Expect("SELECT pad FROM t WHERE id = 2", "mark")
	j.Source.Exec("UPDATE t SET pad = 'mark' WHERE id = 2")
	j.Same("t", rig.Mod("id"))
}

func TestExistingTargetTablesMayBeWider(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 1})
	j.Source.Exec(`CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) CHARACTER SET latin1, price DECIMAL(5,2));
		INSERT INTO t VALUES (1, x'80E9', 1.5), (2, 'oak', 2), (3, 'oak', NULL)`)
	j.Tables = "- {name: t, rename: goods, columns: [{name: name, rename: title}]}"
	target := j.Targets[0]
	target.Create()
	target.Exec("CREATE TABLE goods (id BIGINT PRIMARY KEY, title VARCHAR(40) CHARACTER SET utf8mb4, price DECIMAL(9,2), added INT NOT NULL DEFAULT 7, UNIQUE KEY one_title (title))")
	j.Run("check").Expect(3, "one_title")
	j.Run("run", "--once").Expect(3, "one_title")

	target.Exec("ALTER TABLE goods DROP KEY one_title")
	j.Once()
	j.Source.Exec("UPDATE t SET name = x'FC' WHERE id = 2")
	j.Once()
	target.Expect("SELECT * FROM goods ORDER BY id", "1|€é|1.50|7", "2|ü|2.00|7", "3|oak|NULL|7")
	j.Must("verify")
}

func TestMergesTablesOfSeveralDatabases(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	other := j.Source.Database + "_more"
	j.Source.Admin("CREATE DATABASE " + other)
	t.Cleanup(func() { j.Source.Admin("DROP DATABASE " + other) })
	j.Source.GrantGlobal("SELECT")
	j.Source.Exec(fmt.Sprintf(`CREATE TABLE t_0 (id INT PRIMARY KEY); CREATE TABLE t_1 LIKE t_0; CREATE TABLE %[1]s.t_2 LIKE t_0; CREATE TABLE %[1]s.u LIKE t_0;
		INSERT INTO t_0 VALUES (1), (2); INSERT INTO t_1 VALUES (3); INSERT INTO %[1]s.t_2 VALUES (4); INSERT INTO %[1]s.u VALUES (5)`, other))
	j.Tables = fmt.Sprintf(`
- {name: t, merge: ["t_{0..1}", "%[1]s.t_*"], shard: {column: id, function: mycat.PartitionByCRC32PreSlot}}
- {name: %[1]s.u, global: true}`, other)
	j.Once()
	j.Source.Exec(fmt.Sprintf("DELETE FROM t_0 WHERE id = 1; INSERT INTO %[1]s.t_2 VALUES (1), (6); INSERT INTO %[1]s.u VALUES (7)", other))
	j.Once()
	for n, target := range j.Targets {
		sameResult(t, j.Source, target,
			fmt.Sprintf("SELECT n, CRC32(n) %% 102400 FROM %s WHERE n != 5 AND CRC32(n) %% 102400 DIV 51200 = %d", rig.Sequence(6), n),
			"SELECT id, _slot FROM t")
		target.Expect("SELECT id FROM u ORDER BY id", "5", "7")
	}
}

func TestATableIsNotMergedByItsNameAlone(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE t_0 LIKE t; INSERT INTO t VALUES (9); INSERT INTO t_0 VALUES (1), (2)")
	const merged = "- {name: t, merge: ['t_*'], shard: {column: id, function: mod}}\n"
	j.Tables = merged + "- {name: '*', global: true}"
	refused(t, j, 2, "t_0", "would be one table")
}

func TestCheckSamplesTheData(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec("CREATE TABLE big (id INT, part INT, PRIMARY KEY (id, part)); INSERT INTO big SELECT n, 1 FROM " + rig.Sequence(10000) + `;
		ANALYZE TABLE big; CREATE TABLE t (id INT PRIMARY KEY, region VARCHAR(9));
		INSERT INTO t VALUES (1, 'north'), (2, 'south'), (3, NULL), (4, 'west')`)
	const big = "- {name: big, shard: {column: id, function: range, ranges: [{below: 8000, target: dn0}, {from: 8000, target: dn1}]}}"
	j.Tables = big + "\n- {name: t, shard: {column: region, function: map, map: [{values: [north], target: dn0}]}}"
	j.Run("check").Expect(3, "3 of 4 sampled rows", `region="south", region=NULL, region="west"`)

	j.Tables = big
	j.Run("check").Expect(0, "big is skewed: big on dn0 would get 80%", "dn0  ██████████████████████████████", "dn1  ████████ ")
}

func TestTableNamesIgnoreCaseWhereTheSourceDoes(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Source: rig.Private(t, "mariadb", false, "--lower-case-table-names=1"), Pair: rig.Pair{Target: "mariadb"}})
	j.Source.GrantGlobal("SLAVE MONITOR")
	j.Source.Exec("CREATE TABLE Orders (id INT PRIMARY KEY, k INT); CREATE TABLE Items (id INT PRIMARY KEY, o INT); INSERT INTO orders VALUES (1, 0); INSERT INTO items VALUES (1, 1)")
	j.Tables = "- {name: ORDERS, shard: {column: K, function: mod}}\n- {name: 'It*', parent: {table: Orders, column: o, references: ID}}"
	j.Once()
	j.Source.Exec("UPDATE ORDERS SET k = 1")
	j.Once()
	j.Same("orders", rig.On(1))
	j.Same("items", rig.On(1))
}
