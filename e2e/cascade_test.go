package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestSharedSakilaCascades(t *testing.T) {
	t.Parallel()
	j := sakilaJob(t)
	j.Tables = `
		- {name: payment, shard: {column: customer_id, function: mod}}
		- {name: rental, shard: {column: customer_id, function: mod}}
		- {name: customer, exclude: true}
		- {name: "*", targets: [dn2]}`
	daemon := j.Start()
	j.Wait()
	j.Source.Exec(`DELETE FROM rental WHERE rental_id % 97 = 0; UPDATE rental SET rental_id = rental_id + 20000 WHERE rental_id < 50;
		UPDATE customer SET customer_id = customer_id + 1001 WHERE customer_id < 9`)
	daemon.Kill()
	j.Source.Exec(`UPDATE film SET film_id = film_id + 2000 WHERE film_id < 20; UPDATE actor SET actor_id = 900 WHERE actor_id = 1;
		UPDATE inventory SET inventory_id = inventory_id + 9000 WHERE inventory_id < 30; UPDATE country SET country_id = 500 WHERE country_id = 44;
		ALTER TABLE rental ADD late BOOL NOT NULL DEFAULT FALSE; UPDATE customer SET customer_id = 2002 WHERE customer_id = 1002`)
	j.Once()
	for _, table := range j.Source.Tables() {
		switch table {
		case "customer":
		case "payment", "rental":
			j.Same(table, rig.Mod("customer_id"))
		default:
			j.Same(table, rig.On(2))
		}
	}
}

// cascadeMix changes keys at every level of a -> b -> c -> d, where b's key contains a's and d refers to itself.
func cascadeMix(r *rand.Rand) string {
	forms := []string{
		"INSERT IGNORE INTO a VALUES (%[1]d); INSERT IGNORE INTO b VALUES (%[1]d, %[2]d); INSERT IGNORE INTO c VALUES (%[3]d, %[1]d, %[2]d)",
		"INSERT IGNORE INTO d SELECT %[3]d, id, (SELECT MAX(id) FROM d WHERE id < %[3]d) FROM c WHERE a = %[1]d LIMIT 1",
		"UPDATE IGNORE a SET id = %[1]d WHERE id = %[2]d",
		"UPDATE IGNORE b SET n = %[2]d WHERE a = %[1]d",
		"UPDATE IGNORE c SET id = %[3]d WHERE a = %[1]d LIMIT 1",
		"DELETE FROM a WHERE id = %[1]d AND %[2]d %% 3 = 0",
		"DELETE FROM d WHERE id = %[3]d",
	}
	return fmt.Sprintf(forms[r.IntN(len(forms))], r.IntN(60), r.IntN(60), r.IntN(300))
}

func TestCascadesUnderLoadAndCrashes(t *testing.T) {
	t.Parallel()
	for name, tables := range map[string]string{"all synced": "", "ancestors unsynced": "- {name: '[ab]', exclude: true}\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.New(t, rig.Options{Shards: 3})
			j.Tables = tables + "- {name: '[bc]', shard: {column: a, function: mod}}\n- {name: '*', shard: {column: id, function: mod}}"
			j.Tuning["chunk_rows"], j.Tuning["round"] = "10", "10ms"
			j.Source.Exec(`CREATE TABLE a (id INT PRIMARY KEY);
				CREATE TABLE b (a INT, n INT, PRIMARY KEY (a, n), FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE);
				CREATE TABLE c (id INT PRIMARY KEY, a INT NOT NULL, n INT, FOREIGN KEY (a, n) REFERENCES b (a, n) ON DELETE CASCADE ON UPDATE CASCADE);
				CREATE TABLE d (id INT PRIMARY KEY, c INT UNIQUE, up INT,
					FOREIGN KEY (c) REFERENCES c (id) ON DELETE SET NULL ON UPDATE CASCADE, FOREIGN KEY (up) REFERENCES d (id) ON DELETE SET NULL);
				INSERT INTO a SELECT n FROM ` + rig.Sequence(40) + `; INSERT INTO b SELECT x.id, y.id FROM a x JOIN a y ON y.id < 4;
				INSERT INTO c SELECT a * 4 + n, a, n FROM b; INSERT INTO d SELECT id, id, NULL FROM c`)
			for round := range uint64(rig.Scaled(2, 20)) {
				load := j.Source.Write(cascadeMix, round)
				daemon := j.Start()
				load.Await(80)
				daemon.Kill()
				daemon = j.Start()
				load.Await(80)
				load.Stop()
				j.Wait()
				daemon.Kill()
				j.Same("c", rig.Mod("a"))
				j.Same("d", rig.Mod("id"))
				if tables == "" {
					j.Same("a", rig.Mod("id"))
					j.Same("b", rig.Mod("a"))
				}
			}
		})
	}
}
