package mysqlconn

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// Server is what binsync needs to know about the server behind an Endpoint.
type Server struct {
	MariaDB bool
	Version string
	// Number orders versions: 80402 for 8.4.2.
	Number int
	// Identity is the same for two addresses of one server, and differs for its replicas.
	Identity       string
	MaxPacket      int
	LocalInfile    bool
	LowerCaseNames bool
	GTID           bool // MySQL's gtid_mode is ON
}

// Inspect asks a server about itself.
func Inspect(ctx context.Context, db *sql.DB) (Server, error) {
	v, err := Variables(ctx, db, "version", "server_uuid", "server_id", "hostname", "port", "datadir",
		"max_allowed_packet", "local_infile", "lower_case_table_names", "gtid_mode")
	if err != nil {
		return Server{}, err
	}
	s := Server{
		MariaDB:        strings.Contains(v["version"], "MariaDB"),
		Version:        v["version"],
		Identity:       v["server_uuid"],
		LocalInfile:    v["local_infile"] == "ON",
		LowerCaseNames: v["lower_case_table_names"] != "0",
		GTID:           v["gtid_mode"] == "ON",
	}
	if s.MariaDB {
		s.Identity = strings.Join([]string{v["server_id"], v["hostname"], v["port"], v["datadir"]}, ":")
	}
	var major, minor, patch int
	if _, err := fmt.Sscanf(s.Version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return Server{}, fmt.Errorf("reading the server version %q: %w", s.Version, err)
	}
	s.Number = major*10000 + minor*100 + patch
	if s.MaxPacket, err = strconv.Atoi(v["max_allowed_packet"]); err != nil {
		return Server{}, fmt.Errorf("reading max_allowed_packet: %w", err)
	}
	return s, nil
}

// Variables returns global variables by name. One that the server lacks is absent.
func Variables(ctx context.Context, db *sql.DB, names ...string) (map[string]string, error) {
	rows, err := db.QueryContext(ctx, "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('"+strings.Join(names, "','")+"')") //nolint:gosec // the names are constants
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	values := make(map[string]string, len(names))
	for rows.Next() {
		var name, value string
		if err := rows.Scan(&name, &value); err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, rows.Err()
}
