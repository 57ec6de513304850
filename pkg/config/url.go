package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

const urlRemedy = "write mysql://USER:${PASSWORD}@HOST:PORT/DATABASE; TLS and sockets have their own keys"

// parseURL splits a URL first and expands variables afterwards, so that no
// character of a password can be taken for URL syntax. Its errors never quote
// the URL.
func parseURL(text string) (mysqlconn.Endpoint, error) {
	ep := mysqlconn.Endpoint{Network: "tcp"}
	decode := expandURLPart
	if text != "" && variable.FindString(text) == text {
		var err error
		if text, err = expand(text); err != nil {
			return ep, err
		}
		decode = unescape
	}
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "mysql://")
	if !ok {
		return ep, errors.New("it does not start with mysql://")
	}
	at := strings.LastIndex(rest, "@")
	if at < 1 {
		return ep, errors.New("it names no user")
	}
	if strings.Contains(rest[at:], "?") {
		return ep, errors.New("it takes no parameters")
	}
	var password string
	ep.User, password, _ = strings.Cut(rest[:at], ":")
	ep.Address, ep.Database, _ = strings.Cut(rest[at+1:], "/")
	ep.Database = strings.TrimSuffix(ep.Database, "/")
	for _, part := range []*string{&ep.User, &password, &ep.Address, &ep.Database} {
		var err error
		if *part, err = decode(*part); err != nil {
			return ep, err
		}
	}
	ep.Password = mysqlconn.Secret(password)

	host := url.URL{Host: ep.Address}
	port := cmp.Or(host.Port(), "3306")
	_, err := strconv.ParseUint(port, 10, 16)
	if err != nil || host.Hostname() == "" || strings.Contains(host.Hostname(), ":") && ep.Address[0] != '[' {
		return ep, errors.New("its host or port is not valid")
	}
	ep.Address = net.JoinHostPort(host.Hostname(), port)
	return ep, nil
}
