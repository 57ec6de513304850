package mysqlconn

import (
	"context"
	"fmt"
	"regexp"
)

var proxyNames = regexp.MustCompile(`(?i)proxysql|mycat|dble|shardingsphere|sharding-proxy|vitess|maxscale|kingshard|gaea`)

// Proxy describes the SQL-aware proxy that answers at the endpoint, or returns "" for a server.
// Plain TCP forwarding does not count.
func (e Endpoint) Proxy(ctx context.Context) (string, error) {
	r, _, err := e.dialRaw(ctx)
	if err != nil {
		return "", err
	}
	defer r.Close()
	defer context.AfterFunc(ctx, func() { _ = r.socket.Close() })()
	if name := proxyNames.FindString(r.conn.GetServerVersion()); name != "" {
		return "it calls itself " + name, nil
	}
	// Proxies answer exactly this text themselves, as the mysql client sends it.
	result, err := r.conn.Execute("select @@version_comment limit 1")
	if err != nil {
		return "", err
	}
	if comment, _ := result.GetString(0, 0); proxyNames.MatchString(comment) {
		return "it calls itself " + proxyNames.FindString(comment), nil
	}
	if result, err = r.conn.Execute("SELECT CONNECTION_ID() & 0xffffffff"); err != nil {
		return "", err
	}
	id, err := result.GetUint(0, 0)
	if greeted := uint64(r.conn.GetConnectionID()); err == nil && id != greeted {
		return fmt.Sprintf("it greets as connection %d but runs statements on connection %d", greeted, id), nil
	}
	return "", err
}
