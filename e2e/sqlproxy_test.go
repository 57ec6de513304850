package e2e

import (
	"net"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/binsync/binsync/e2e/rig"
)

type forwarder struct {
	server.EmptyHandler
	backend *client.Conn
}

func (f forwarder) HandleQuery(query string) (*mysql.Result, error) { return f.backend.Execute(query) }

// sqlProxy stands in for middleware: it logs clients in itself and passes their statements on to db's server.
func sqlProxy(t *testing.T, db *rig.DB, version string) (addr string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	front := server.NewServer(version, mysql.DEFAULT_COLLATION_ID, mysql.AUTH_NATIVE_PASSWORD, nil, nil)
	accounts := server.NewInMemoryAuthenticationHandler(mysql.AUTH_NATIVE_PASSWORD)
	must(t, accounts.AddUser(db.User, rig.Password))
	serve := func(socket net.Conn) {
		defer socket.Close()
		backend, err := client.Connect(db.Server.Addr, db.User, rig.Password, "")
		if err != nil {
			return
		}
		defer backend.Close()
		conn, err := front.NewCustomizedConn(socket, accounts, forwarder{backend: backend})
		for err == nil {
			err = conn.HandleCommand()
		}
	}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go serve(socket)
		}
	}()
	return listener.Addr().String()
}
