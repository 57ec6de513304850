// Package replica tells how far a replica has come, so that it can be spared, or read instead of its primary.
package replica

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Channel is one row of SHOW REPLICA STATUS, keyed by today's column names on every server.
type Channel map[string]string

var currentNames = strings.NewReplacer("Master", "Source", "Slave", "Replica")

// Channels returns what a server replicates from; nothing if it is not a replica.
func Channels(ctx context.Context, db *sql.DB) ([]Channel, error) {
	rows, err := mysqlconn.Show(ctx, db, "SHOW REPLICA STATUS")
	if mysqlconn.Code(err) == protocol.ER_PARSE_ERROR { // before MySQL 8.0.22
		rows, err = mysqlconn.Show(ctx, db, "SHOW SLAVE STATUS")
	}
	channels := make([]Channel, len(rows))
	for i, row := range rows {
		channels[i] = make(Channel, len(row))
		for name, value := range row {
			channels[i][currentNames.Replace(name)] = value
		}
	}
	return channels, err
}

// Lag returns how far a replica is behind. It fails if the server is not replicating.
func Lag(ctx context.Context, db *sql.DB) (time.Duration, error) {
	channels, err := Channels(ctx, db)
	if err != nil {
		return 0, err
	}
	if len(channels) == 0 {
		return 0, errors.New("it is not a replica")
	}
	var lag time.Duration
	for _, channel := range channels {
		seconds, err := strconv.Atoi(channel["Seconds_Behind_Source"])
		if err != nil {
			return 0, errors.New("its replication is stopped")
		}
		lag = max(lag, time.Duration(seconds)*time.Second)
	}
	return lag, nil
}
