// Package mysqlconn opens connections to MySQL servers, all with the same address, credentials,
// TLS and session rules.
package mysqlconn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"
)

// SQLMode accepts every value that a server can have stored, and changes none silently.
const SQLMode = "STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"

const (
	connectTimeout = 10 * time.Second
	// DefaultTimeout applies to an Endpoint without a Timeout.
	DefaultTimeout = time.Minute
)

// Secret is a password. Printing, logging or encoding it shows stars.
type Secret string

func (Secret) String() string { return "***" }

// GoString hides the password from %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText hides the password from JSON and from logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Endpoint says how to reach one database.
type Endpoint struct {
	Name     string // as in the config
	Network  string // "tcp" or "unix"
	Address  string
	User     string
	Password Secret
	// Database is never selected on a connection, since it may not exist yet: statements name it.
	Database string
	TLS      *tls.Config `json:"-"`
	// TLSOptional allows plain text with a server that has no TLS.
	TLSOptional bool
	// Timeout is the silence after which a connection counts as dead.
	Timeout time.Duration
}

func (e Endpoint) String() string { return e.Name + " (" + e.Address + ")" }

// Account is the same for endpoints that can share connections.
type Account struct{ network, address, user string }

// Account returns the endpoint without its database.
func (e Endpoint) Account() Account { return Account{e.Network, e.Address, e.User} }

// Patience returns Timeout or its default.
func (e Endpoint) Patience() time.Duration {
	if e.Timeout == 0 {
		return DefaultTimeout
	}
	return e.Timeout
}

// Open returns a pool that connects on first use. A statement that stays silent for Timeout fails.
func (e Endpoint) Open() *sql.DB { return e.open(e.Patience()) }

// OpenPatient returns a pool for statements that may take hours, such as ALTER TABLE. Only its
// context and TCP keep-alive end a wait.
func (e Endpoint) OpenPatient() *sql.DB { return e.open(0) }

func (e Endpoint) open(timeout time.Duration) *sql.DB {
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd = e.Network, e.Address, e.User, string(e.Password)
	cfg.TLS, cfg.AllowFallbackToPlaintext = e.TLS, e.TLSOptional
	cfg.DialFunc = Dial
	cfg.ReadTimeout, cfg.WriteTimeout = timeout, timeout
	cfg.InterpolateParams = true
	cfg.MaxAllowedPacket = 1<<30 + 1024 // the server enforces its own limit
	cfg.Logger = &mysql.NopLogger{}
	cfg.ConnectionAttributes = "program_name:binsync"
	cfg.Collation = "utf8mb4_general_ci"
	cfg.Params = map[string]string{
		"time_zone": "'+00:00'", "sql_mode": "'" + SQLMode + "'", "autocommit": "1",
		"sql_quote_show_create": "1", "sql_safe_updates": "0", "sql_auto_is_null": "0",
		"sql_select_limit": "18446744073709551615", "character_set_client": "utf8mb4",
		"character_set_connection": "utf8mb4", "character_set_results": "utf8mb4",
	}
	return sql.OpenDB(connector{cfg})
}

// Dial opens a socket whose keep-alive probes notice a vanished peer within a minute.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{
		Timeout:         connectTimeout,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 6},
	}
	return dialer.DialContext(ctx, network, address)
}
