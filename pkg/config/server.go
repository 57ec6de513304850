package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Server is a source or a target: one database on one server.
type Server struct {
	Name       string `mapstructure:"name"`
	Connection `mapstructure:",squash"`
	// Replicas are watched for lag.
	Replicas []Replica `mapstructure:"replicas"`
	// ReadFrom names the replica that serves a source's bulk reads.
	ReadFrom string `mapstructure:"read_from"`

	Endpoint mysqlconn.Endpoint `mapstructure:"-"`
}

// Replica is a replica of a source or a target.
type Replica struct {
	Name       string `mapstructure:"name"`
	Connection `mapstructure:",squash"`

	Endpoint mysqlconn.Endpoint `mapstructure:"-"`
}

// Connection is how the file describes a server. Use the Endpoint made from it.
type Connection struct {
	// URL is emptied once parsed, since it may hold a password.
	URL          string `mapstructure:"url" env:"false"`
	PasswordFile string `mapstructure:"password_file"`
	Socket       string `mapstructure:"socket"`
	TLS          TLS    `mapstructure:"tls"`
}

// ReadReplica returns the replica that ReadFrom names, or nil.
func (s *Server) ReadReplica() *Replica {
	for i := range s.Replicas {
		if s.Replicas[i].Name == s.ReadFrom {
			return &s.Replicas[i]
		}
	}
	return nil
}

// Resolve makes the endpoint of a connection that is given outside a config
// file. Relative paths start at the working directory.
func Resolve(name string, conn Connection) (mysqlconn.Endpoint, error) {
	cfg := defaults()
	return cfg.endpoint("source", name, &conn)
}

func (c *Config) resolveServer(role string, s *Server) error {
	var err error
	if s.Endpoint, err = c.endpoint(role, s.Name, &s.Connection); err == nil && s.Endpoint.Database == "" {
		err = fault.Config(fmt.Sprintf("%s %s: the url names no database", role, s.Name), urlRemedy)
	}
	problems := []error{err}
	for i := range s.Replicas {
		replica := &s.Replicas[i]
		replica.Endpoint, err = c.endpoint("replica", replica.Name, &replica.Connection)
		replica.Endpoint.Database = cmp.Or(replica.Endpoint.Database, s.Endpoint.Database)
		problems = append(problems, err)
	}
	if s.ReadFrom != "" && (role != "source" || s.ReadReplica() == nil) {
		problems = append(problems, fault.Config(
			fmt.Sprintf("%s %s: read_from names %q, which is not a replica of a source", role, s.Name, s.ReadFrom),
			"list that replica under the source's replicas, or remove read_from"))
	}
	return errors.Join(problems...)
}

func (c *Config) endpoint(role, name string, conn *Connection) (mysqlconn.Endpoint, error) {
	refuse := func(key string, err error, remedy string) (mysqlconn.Endpoint, error) {
		return mysqlconn.Endpoint{}, fault.Config(fmt.Sprintf("%s %s: %s: %v", role, name, key, err), remedy)
	}
	ep, err := parseURL(conn.URL)
	conn.URL = ""
	if errors.As(err, new(unsetError)) {
		return refuse("url", err, variableRemedy)
	} else if err != nil {
		return refuse("url", err, urlRemedy)
	}
	ep.Name, ep.Timeout = name, c.Tuning.Timeout
	if conn.Socket != "" {
		ep.Network, ep.Address = "unix", c.Path(conn.Socket)
	}
	if conn.PasswordFile != "" {
		if ep.Password != "" {
			return refuse("password_file", errors.New("the url holds a password too"), "keep one of the two")
		}
		text, err := os.ReadFile(c.Path(conn.PasswordFile))
		if err != nil {
			return refuse("password_file", err, "name a readable file that holds only the password")
		}
		ep.Password = mysqlconn.Secret(strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n"))
	}
	if err := c.secure(&ep, conn.TLS); err != nil {
		return refuse("tls", err, tlsRemedy)
	}
	return ep, nil
}
