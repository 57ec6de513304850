package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/internal/localdb"
)

//go:embed parcels.sql
var parcelsSQL string

// Row counts of parcels.sql.
const (
	couriers  = 100
	customers = 10_000
	orders    = 40_000
)

// connect opens root connections that take several statements at once.
func connect(server *localdb.Server) (*sql.DB, error) {
	root := server.Endpoint("")
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd = root.Network, root.Address, root.User, string(root.Password)
	cfg.MultiStatements = true
	return sql.Open("mysql", cfg.FormatDSN())
}

// trade plays the application until stop is closed, and returns the number of its transactions.
func trade(ctx context.Context, db *sql.DB, stop <-chan struct{}) (int, error) {
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for transactions := 0; ; transactions++ {
		select {
		case <-stop:
			return transactions, nil
		case <-tick.C:
		}
		if _, err := db.ExecContext(ctx, "USE parcels; BEGIN; "+randomTransaction()+"; COMMIT"); err != nil {
			return transactions, fmt.Errorf("the demo's application: %w", err)
		}
	}
}

func randomTransaction() string {
	order, customer, courier := 1+rand.IntN(orders), 1+rand.IntN(customers), 1+rand.IntN(couriers)
	switch dice := rand.IntN(100); {
	case dice < 40:
		return fmt.Sprintf("INSERT INTO orders (customer_id) VALUES (%d); SET @id = LAST_INSERT_ID(); "+
			"INSERT INTO order_items (order_id, description, price) VALUES (@id, 'Lamp', 24.90), (@id, 'Bulb', 3.15)", customer)
	case dice < 75:
		return fmt.Sprintf("UPDATE orders SET status = 'delivered', courier_id = %d WHERE id = %d; "+
			"UPDATE couriers SET deliveries = deliveries + 1 WHERE id = %[1]d", courier, order)
	case dice < 85: // The order and its items move to another shard.
		return fmt.Sprintf("UPDATE orders SET customer_id = %d WHERE id = %d", customer, order)
	case dice < 93:
		return fmt.Sprintf("DELETE FROM order_items WHERE order_id = %d; DELETE FROM orders WHERE id = %[1]d", order)
	case dice < 99:
		return fmt.Sprintf("INSERT INTO customers (name, region_id) VALUES ('New customer', %d)", 1+customer%5)
	default:
		return "UPDATE regions SET surcharge = surcharge + 0.05 WHERE name = 'Islands'"
	}
}
