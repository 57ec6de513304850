package localdb

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// These ports lie below the kernel's range for outgoing connections, so one stays free while its owner restarts.
const (
	firstPort = 10000
	portCount = 22000
)

var (
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreeAddr returns a loopback address that nothing listens on and that this process has not handed out before.
func FreeAddr(ctx context.Context) (addr string, err error) {
	for range 100 {
		addr = fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTried.Add(1))%portCount)
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
