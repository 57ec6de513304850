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
type Channel map[string]sql.NullString

var currentNames = strings.NewReplacer("Master", "Source", "Slave", "Replica")

// Channels returns what a server replicates from; nothing if it is not a replica.
func Channels(ctx context.Context, db *sql.DB) ([]Channel, error) {
	rows, err := db.QueryContext(ctx, "SHOW REPLICA STATUS")
	if mysqlconn.Code(err) == protocol.ER_PARSE_ERROR { // before MySQL 8.0.22
		rows, err = db.QueryContext(ctx, "SHOW SLAVE STATUS")
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, pointers := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	var channels []Channel
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		channel := make(Channel, len(columns))
		for i, name := range columns {
			channel[currentNames.Replace(name)] = values[i]
		}
		channels = append(channels, channel)
	}
	return channels, rows.Err()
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
		seconds, err := strconv.Atoi(channel["Seconds_Behind_Source"].String)
		if err != nil {
			return 0, errors.New("its replication is stopped")
		}
		lag = max(lag, time.Duration(seconds)*time.Second)
	}
	return lag, nil
}
