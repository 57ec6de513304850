package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

const parcelRows = 600

// parcelSchema is the demo's, with a table for each further kind of rule.
const parcelSchema = `
	CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL, surcharge DECIMAL(5,2) NOT NULL);
	CREATE TABLE couriers (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL, region_id INT NOT NULL);
	CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR(40) NOT NULL, region_id INT NOT NULL);
	CREATE TABLE orders (id BIGINT PRIMARY KEY, customer_id BIGINT NOT NULL, status ENUM('placed', 'shipped') NOT NULL, KEY (customer_id));
	CREATE TABLE order_items (id BIGINT PRIMARY KEY, order_id BIGINT, price DECIMAL(8,2) NOT NULL, KEY (order_id));
	CREATE TABLE scans (id BIGINT PRIMARY KEY, item_id BIGINT NOT NULL, KEY (item_id));
	CREATE TABLE deliveries (id BIGINT PRIMARY KEY, order_id BIGINT NOT NULL, courier_id INT NOT NULL, KEY (order_id));
	CREATE TABLE depot_homes (id INT PRIMARY KEY, home VARCHAR(8) NOT NULL);
	CREATE TABLE pallets (id BIGINT PRIMARY KEY, depot_id INT NOT NULL, KEY (depot_id));
	CREATE TABLE payments (id BIGINT PRIMARY KEY, customer_id BIGINT NOT NULL, cents BIGINT NOT NULL, card VARCHAR(20), state VARCHAR(8));
	CREATE TABLE events (id BIGINT PRIMARY KEY, at DATETIME(3) NOT NULL);
	CREATE TABLE labels (id BIGINT PRIMARY KEY, code VARCHAR(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL UNIQUE);
	CREATE TABLE prints (id BIGINT PRIMARY KEY, code VARCHAR(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL, KEY (code));
	CREATE TABLE visits (id BIGINT PRIMARY KEY, visitor BIGINT NOT NULL);

	INSERT INTO regions VALUES (1, 'North', 0), (2, 'Islands', 7.25);
	INSERT INTO depot_homes VALUES (0, 'dn2'), (1, 'dn1'), (2, 'dn0'), (3, 'dn1');
	INSERT INTO couriers SELECT n, CONCAT('Courier ', n), 1 FROM {rows} WHERE n < 20;
	INSERT INTO customers SELECT n, CONCAT('Customer ', n), 2 FROM {rows};
	INSERT INTO orders SELECT n, CRC32(n) % 600, 'placed' FROM {rows};
	INSERT INTO order_items SELECT n, NULLIF(CRC32(-n) % 650, 7), n / 100 FROM {rows};
	INSERT INTO scans SELECT n, CRC32(n * 3) % 650 FROM {rows};
	INSERT INTO deliveries SELECT n, CRC32(n * 5) % 650, n % 19 FROM {rows};
	INSERT INTO pallets SELECT n, n % 6 FROM {rows};
	INSERT INTO payments SELECT n, CRC32(n) % 600, 9007199254740993 + n, '4111', ELT(1 + n % 3, 'paid', 'void', NULL) FROM {rows};
	INSERT INTO events SELECT n, '2024-01-01' + INTERVAL n * 11 HOUR FROM {rows};
	INSERT INTO labels SELECT n, CONCAT('label', n) FROM {rows};
	INSERT INTO prints SELECT n, CONCAT(IF(n % 2, 'LABEL', 'label'), CRC32(n) % 650) FROM {rows};
	INSERT INTO visits SELECT n, n % 50 FROM {rows}`

const parcelRules = `
- {name: regions, global: true}
- {name: couriers, targets: [dn1]}
- {name: customers, shard: {column: id, function: mod}}
- {name: orders, parent: {table: customers, column: customer_id, references: id}}
- {name: order_items, parent: {table: orders, column: order_id, references: id}}
- {name: scans, parent: {table: order_items, column: item_id, references: id}}
- name: deliveries
  parent: {table: orders, column: order_id, references: id}
  also:
    - {rename: deliveries_by_courier, shard: {column: courier_id, function: mod}}
- {name: pallets, lookup: {table: depot_homes, column: depot_id, references: id, target_column: home}}
- name: payments
  shard: {column: customer_id, function: mod}
  nodes: ["payments_{0..1}"]
  table_shard: {column: id, function: mod}
  filter: state != "void"
  columns:
    - {name: state, rename: outcome}
    - {name: card, drop: true}
    - {name: amount, type: "DECIMAL(20,2)", expression: cents * 0.01}
- {name: events, shard: {column: at, function: month, start: 2024-01-01, cycle: true}}
- {name: labels, shard: {column: code, function: hash}}
- {name: prints, parent: {table: labels, column: code, references: code}}
- {name: visits, shard: {column: visitor, function: consistent_hash}}`

func parcelMix(r *rand.Rand) string {
	forms := []string{
		"UPDATE orders SET customer_id = %[2]d WHERE id BETWEEN %[1]d AND %[1]d + 3",
		"DELETE FROM orders WHERE id = %[1]d",
		"INSERT IGNORE INTO orders VALUES (%[1]d, %[2]d, 'shipped')",
		"UPDATE IGNORE orders SET id = %[2]d WHERE id = %[1]d",
		"REPLACE INTO order_items VALUES (%[1]d, %[2]d, 1.25)",
		"DELETE FROM order_items WHERE id = %[1]d",
		"REPLACE INTO scans VALUES (%[1]d, %[2]d)",
		"REPLACE INTO deliveries VALUES (%[1]d, %[2]d, %[2]d %% 19)",
		"REPLACE INTO depot_homes VALUES (%[1]d %% 5, CONCAT('dn', %[2]d %% 3))",
		"UPDATE pallets SET depot_id = %[2]d %% 6 WHERE id = %[1]d",
		"UPDATE payments SET customer_id = %[2]d, state = ELT(1 + %[2]d %% 2, 'paid', 'void'), cents = cents + 1 WHERE id = %[1]d",
		"UPDATE events SET at = at + INTERVAL %[2]d DAY WHERE id = %[1]d",
		"UPDATE labels SET code = UPPER(code) WHERE id = %[1]d",
		"UPDATE visits SET visitor = %[2]d %% 50 WHERE id = %[1]d",
	}
	statements := make([]string, 1+r.IntN(4))
	for i := range statements {
		statements[i] = fmt.Sprintf(forms[r.IntN(len(forms))]+" /* %[1]d %[2]d */", r.IntN(parcelRows*11/10), r.IntN(parcelRows*11/10))
	}
	return strings.Join(statements, "; ")
}

// sameResult requires that a query on a target gives the rows of another on the source, and some.
func sameResult(t *testing.T, source, target *rig.DB, onSource, onTarget string) {
	t.Helper()
	want, got := source.Rows(onSource), target.Rows(onTarget)
	slices.Sort(want)
	slices.Sort(got)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%s on %s gives %d rows, and the source's share is %d:\n%.10q\n%.10q", onTarget, target.Name, len(got), len(want), got, want)
	}
}

func TestEveryKindOfRuleSurvivesMovesAndKills(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 3})
	j.Source.Exec(strings.ReplaceAll(parcelSchema, "{rows}", rig.Sequence(parcelRows)))
	j.Tables = parcelRules
	j.Tuning["chunk_rows"] = "150"
	load := j.Source.Write(parcelMix, 1, 2)

	daemon, hold := j.StartUntilChunk(6)
	daemon.Kill()
	hold.Release()
	j.Tuning["copy_workers"], j.Tuning["round"] = "4", "50ms"
	daemon = j.Start()
	j.Wait()
	for _, point := range []string{"refresh-read", "after-commit"} {
		load.Await(50)
		hold = j.Hold(point).Reached()
		daemon.Kill()
		hold.Release()
		daemon = j.Start()
	}
	load.Await(100)
	load.Stop()
	j.Wait()

	const ofDepot = "IFNULL((SELECT RIGHT(home, 1) FROM depot_homes h WHERE h.id = depot_id), 0)"
	const ofOrder = "IFNULL((SELECT customer_id % 3 FROM orders o WHERE o.id = order_id), 0)"
	for table, place := range map[string]rig.Place{
		"regions": rig.Global, "couriers": rig.On(1), "customers": rig.Mod("id"), "orders": rig.Mod("customer_id"),
		"order_items": ofOrder, "deliveries": ofOrder, "visits": rig.Anywhere,
		"scans":   "IFNULL((SELECT customer_id % 3 FROM order_items i JOIN orders o ON o.id = i.order_id WHERE i.id = item_id), 0)",
		"pallets": ofDepot,
		"events":  "TIMESTAMPDIFF(MONTH, '2024-01-01', at) % 3",
		"labels":  "CRC32(code) % 3",
		"prints":  "IFNULL((SELECT CRC32(l.code) % 3 FROM labels l WHERE l.code = prints.code), 0)",
	} {
		j.Same(table, place)
	}
	const join = "SELECT c.name, o.id, i.id, i.price, s.id FROM customers c JOIN orders o ON o.customer_id = c.id" +
		" JOIN order_items i ON i.order_id = o.id JOIN scans s ON s.item_id = i.id"
	var visitors []string
	for n, target := range j.Targets {
		sameResult(t, j.Source, target, fmt.Sprint(join, " WHERE c.id % 3 = ", n), join)
		sameResult(t, j.Source, target, fmt.Sprint("SELECT * FROM deliveries WHERE courier_id % 3 = ", n), "SELECT * FROM deliveries_by_courier")
		for k := range 2 {
			sameResult(t, j.Source, target,
				fmt.Sprintf("SELECT id, customer_id, cents, state, cents * 0.01 FROM payments WHERE NOT state <=> 'void' AND customer_id %% 3 = %d AND id %% 2 = %d", n, k),
				fmt.Sprint("SELECT * FROM payments_", k))
		}
		visitors = append(visitors, target.Rows("SELECT DISTINCT visitor FROM visits")...)
		if slices.Contains(target.Tables(), "depot_homes") {
			t.Errorf("%s has the lookup table, which is only watched", target.Name)
		}
	}
	j.Source.Expect("SELECT COUNT(DISTINCT visitor) FROM visits", fmt.Sprint(len(visitors)))
	j.Must("verify")

	item := j.Source.Value("SELECT MIN(i.id) FROM order_items i JOIN orders o ON o.id = i.order_id WHERE customer_id % 3 = 2")
	j.Run("route", "scans", item).Expect(0, "dn2  "+j.Targets[2].Database+".scans")
	j.Run("route", "scans", "9999").Expect(0, "dn0", "refers to no row")

	j.Source.Exec("REPLACE INTO depot_homes VALUES (1, 'nowhere')")
	j.Halts("pallets", `depot_homes.home="nowhere"`)
	j.Source.Exec("UPDATE depot_homes SET home = 'dn2' WHERE id = 1")
	j.Must("resume")
	j.Wait()
	j.Same("pallets", ofDepot)
}
