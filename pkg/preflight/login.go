package preflight

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/grants"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// login is one account on one server, shared by all the sources or all the targets that use it.
type login struct {
	endpoint mysqlconn.Endpoint
	tls      config.TLS
	target   bool
	db       *sql.DB
	server   mysqlconn.Server
	account  *grants.Account
}

func (l *login) ok() bool { return l.account != nil }

func (c *checker) connect(ctx context.Context) {
	for _, source := range c.cfg.Sources {
		c.sources = append(c.sources, c.loginFor(source, false))
	}
	for _, target := range c.cfg.Targets {
		c.targets = append(c.targets, c.loginFor(target, true))
	}
	c.each(len(c.logins), func(i int, f *findings) { f.refuse(c.logins[i].open(ctx)) })
	for _, source := range c.sources {
		c.report.Sources = append(c.report.Sources, source.server)
	}
	for _, target := range c.targets {
		c.report.Targets = append(c.report.Targets, target.server)
	}
}

func (c *checker) loginFor(s config.Server, target bool) *login {
	key := func(ep mysqlconn.Endpoint) [3]string { return [3]string{ep.Address, ep.User, string(ep.Password)} }
	i := slices.IndexFunc(c.logins, func(l *login) bool {
		return l.target == target && key(l.endpoint) == key(s.Endpoint) && l.tls == s.TLS
	})
	if i >= 0 {
		return c.logins[i]
	}
	c.logins = append(c.logins, &login{endpoint: s.Endpoint, tls: s.TLS, target: target})
	return c.logins[len(c.logins)-1]
}

func (c *checker) disconnect() {
	for _, l := range c.logins {
		l.close()
	}
}

func (l *login) close() { _ = l.db.Close() }

func (l *login) open(ctx context.Context) error {
	l.db = l.endpoint.Open()
	l.db.SetMaxIdleConns(parallelism)
	err := l.db.PingContext(ctx)
	// A proxy may well reject the session settings, so it is looked for even then.
	if l.target && (err == nil || mysqlconn.Code(err) != 0 && !denied(l.endpoint, err)) {
		proxy, proxyErr := l.endpoint.Proxy(ctx)
		if proxy != "" {
			return fault.Halt(fmt.Sprintf("target %s is a proxy: %s", l.endpoint, proxy),
				"give each shard's own MySQL server as a target; binsync does the routing itself")
		}
		if err == nil {
			err = proxyErr
		}
	}
	if err != nil {
		return explainConnect(l.endpoint, err)
	}
	if l.server, err = mysqlconn.Inspect(ctx, l.db); err != nil {
		return l.endpoint.Explain(err)
	}
	l.account, err = grants.Read(ctx, l.db, l.server)
	return l.endpoint.Explain(err)
}

func denied(ep mysqlconn.Endpoint, err error) bool {
	_, ok := fault.As(ep.Explain(err))
	return ok
}

func explainConnect(ep mysqlconn.Endpoint, err error) error {
	const insecureTransport = 3159
	cause := fmt.Sprintf("cannot connect to %s: %v", ep, err)
	switch {
	case denied(ep, err):
		return ep.Explain(err)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault.Halt(cause, "set tls.ca to the CA that signed the server's certificate; "+
			"if only the name differs, set tls.server_name or tls.mode: verify_ca")
	case errors.Is(err, mysql.ErrNoTLS):
		return fault.Halt(cause, "turn TLS on at the server, or remove the tls settings")
	case strings.Contains(err.Error(), "tls: "): // most handshake errors have no type
		return fault.Halt(cause, "check tls.cert and tls.key, if set. binsync needs TLS 1.2, which MySQL before 5.7.28 "+
			"often lacks: upgrade the server, or set tls.mode: disabled")
	case mysqlconn.Code(err) == insecureTransport:
		return fault.Halt(cause, "set tls.mode: required, or tls.ca")
	}
	return fmt.Errorf("cannot connect to %s: %w; check the host and port in its url, and that the server is up", ep, err)
}

// require refuses with the statements that give the account what it lacks.
func (l *login) require(f *findings, needs ...grants.Need) bool {
	missing := l.account.Missing(needs...)
	if len(missing) > 0 {
		f.refuse(fault.Halt(fmt.Sprintf("user %q lacks privileges on %s", l.endpoint.User, l.endpoint),
			"run this there as an administrator:\n"+strings.Join(missing, "\n")))
	}
	return len(missing) == 0
}

// sameName compares database or table names as the server does.
func (l *login) sameName(a, b string) bool { return l.fold(a) == l.fold(b) }

func (l *login) fold(name string) string {
	if l.server.LowerCaseNames {
		return strings.ToLower(name)
	}
	return name
}

// Some names the first few of a long list.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
