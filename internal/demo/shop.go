package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/pkg/mysqlconn"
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
func (d *demo) trade(ctx context.Context, stop <-chan struct{}) (transactions int, err error) {
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	mode := struct{ Write string }{"source"}
	for {
		select {
		case <-stop:
			return transactions, nil
		case <-tick.C:
		}
		_ = d.get(ctx, "/v1/mode", &mode) // While the daemon is down, the last answer stands.
		switch mode.Write {
		case "source":
			_, err = d.source.ExecContext(ctx, "USE parcels; BEGIN; "+randomTransaction()+"; COMMIT")
		case "targets":
			_, err = d.target.ExecContext(ctx, orderOnShard(firstOwnID+transactions))
		default:
			continue
		}
		switch code := mysqlconn.Code(err); {
		case err == nil:
			transactions++
		case code == protocol.ER_NO_SUCH_TABLE, code == protocol.ER_LOCK_DEADLOCK: // It met the fence.
		default:
			return transactions, fmt.Errorf("the demo's application: %w", err)
		}
	}
}

// firstOwnID is above every id that the old database hands out.
const firstOwnID = 1_000_000

func orderOnShard(id int) string {
	customer := 1 + rand.IntN(customers)
	return fmt.Sprintf("USE parcels_%d; BEGIN; INSERT INTO orders (id, customer_id) VALUES (%d, %d); "+
		"INSERT INTO order_items VALUES (%[2]d, %[2]d, 'Lamp', 24.90); COMMIT", customer%shards, id, customer)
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
