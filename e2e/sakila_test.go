package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestSharedSakilaEndsIdentical(t *testing.T) {
	t.Parallel()
	j := sakilaJob(t)
	j.Tables = `
		- {name: payment, shard: {column: customer_id, function: mod}}
		- {name: rental, shard: {column: customer_id, function: mod}}
		- {name: "film*", global: true}
		- {name: actor, global: true}
		- {name: category, global: true}
		- {name: language, global: true}
		- {name: "*", targets: [dn2]}`
	j.Tuning["chunk_rows"] = "1000"

	load := j.Source.Write(sakilaMix, 1, 2)
	_, read := j.StartUntilChunk(3)
	load.Await(100)
	read.Release()
	j.Wait()
	load.Await(100)
	load.Stop()
	j.Wait()

	tables, rows := j.Source.Tables(), 0
	for _, table := range tables {
		place := rig.On(2)
		if table == "payment" || table == "rental" {
			place = rig.Mod("customer_id")
		} else if strings.HasPrefix(table, "film") || slices.Contains([]string{"actor", "category", "language"}, table) {
			place = rig.Global
		}
		rows += j.Same(table, place)
	}
	if len(tables) != 16 || rows < 45000 {
		t.Errorf("compared only %d rows in %d tables", rows, len(tables))
	}
}

// sakilaJob has the Sakila database as its source, and four shards on two servers.
func sakilaJob(t *testing.T) *rig.Job {
	t.Helper()
	shared := os.Getenv("BINSYNC_SHARED")
	if shared == "" {
		t.Skip("make test-shared runs this")
	}
	j := rig.New(t, rig.Options{Shards: 4})
	for _, file := range []string{"sakila-mv-schema.sql", "sakila-mv-data.sql"} {
		loadSakila(t, j.Source, filepath.Join(shared, "data", "sakila", file))
	}
	return j
}

// loadSakila runs a script that was written for the mysql client, in db instead of a database named sakila.
func loadSakila(t *testing.T, db *rig.DB, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	script := regexp.MustCompile(`(?m)^((DROP|CREATE) SCHEMA|USE|DELIMITER) .*|\bsakila\.`).ReplaceAllString(string(content), "")
	db.Exec(regexp.MustCompile(`(?m)END ?(;;|//|\$\$)`).ReplaceAllString(script, "END;") + "\nCOMMIT")
}

// sakilaMix fires the triggers and the ON DELETE SET NULL, and moves rows between shards.
func sakilaMix(r *rand.Rand) string {
	forms := []string{
		"INSERT IGNORE INTO rental (rental_date, inventory_id, customer_id, staff_id) VALUES (NOW(), %[3]d, %[2]d, 1);" +
			" INSERT INTO payment (customer_id, staff_id, rental_id, amount, payment_date) VALUES (%[2]d, 1, NULLIF(LAST_INSERT_ID(), 0), 2.99, NOW())",
		"UPDATE rental SET return_date = NOW() WHERE rental_id = %[1]d",
		"UPDATE IGNORE rental SET customer_id = %[2]d WHERE rental_id = %[1]d; UPDATE payment SET customer_id = %[2]d WHERE rental_id = %[1]d",
		"DELETE FROM rental WHERE rental_id = %[1]d",
		"DELETE FROM payment WHERE payment_id = %[1]d",
		"UPDATE film SET title = 'TAKE %[1]d', special_features = 'Trailers,Deleted Scenes' WHERE film_id = %[3]d",
		"UPDATE customer SET email = 'c%[1]d@example.com' WHERE customer_id = %[2]d",
	}
	return fmt.Sprintf(forms[r.IntN(len(forms))], 1+r.IntN(16000), 1+r.IntN(599), 1+r.IntN(1000))
}
