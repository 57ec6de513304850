package main

import (
	"crypto/tls"
	"database/sql"
	"net"
	"time"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

func (l *lab) openTarget(via addresses, encrypted bool) *sql.DB {
	endpoint := l.target.Endpoint("")
	endpoint.Address = via.target
	if encrypted {
		endpoint.TLS = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the throwaway server signs its own certificate
	}
	return endpoint.OpenPatient()
}

// delayed returns loopback addresses that add delay to each round trip and do not limit bandwidth.
func (l *lab) delayed(delay time.Duration) (via addresses, stop func()) {
	if delay == 0 {
		return l.direct(), func() {}
	}
	source, target := l.relay(l.source.Addr, delay/2), l.relay(l.target.Addr, delay/2)
	return addresses{source.Addr().String(), target.Addr().String()}, func() { _, _ = source.Close(), target.Close() }
}

func (l *lab) relay(upstream string, oneWay time.Duration) net.Listener {
	listener := must(new(net.ListenConfig).Listen(l.ctx, "tcp", "127.0.0.1:0"))
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server := must(mysqlconn.Dial(l.ctx, "tcp", upstream))
			go forward(client, server, oneWay)
			go forward(server, client, oneWay)
		}
	}()
	return listener
}

func forward(from, to net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	line := make(chan packet, 256)
	go func() {
		defer close(line)
		buffer := make([]byte, 256<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			line <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	for p := range line {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data)
	}
	_ = to.Close()
}
