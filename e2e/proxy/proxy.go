// Package proxy is a loopback TCP proxy that fails on request.
package proxy

import (
	"bytes"
	"net"
	"sync"
	"testing"
	"time"
)

// Proxy forwards connections to one server. It starts healthy and stops when the test ends.
type Proxy struct {
	Addr string

	mu       sync.Mutex
	changed  sync.Cond
	upstream string
	links    map[*link]struct{}
	faults   faults
	cuts     int
}

type faults struct {
	down, stalled bool
	delay         time.Duration
	cutAfter      int
	cutOn         []byte
}

type link struct {
	client, server net.Conn
	frozen, closed bool
	received       int // bytes from the server since CutAfter
}

// New starts a proxy in front of upstream.
func New(t testing.TB, upstream string) *Proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String(), upstream: upstream, links: map[*link]struct{}{}}
	p.changed.L = &p.mu
	t.Cleanup(func() {
		_ = listener.Close()
		p.Down()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Cut closes every open connection. New ones work.
func (p *Proxy) Cut() { p.change(p.closeAll) }

// Down closes every connection, new ones too, until Heal.
func (p *Proxy) Down() { p.change(func() { p.faults.down = true; p.closeAll() }) }

// HalfOpen makes every open connection silent for good, without telling either end. New ones work.
func (p *Proxy) HalfOpen() {
	p.change(func() {
		for l := range p.links {
			l.frozen = true
		}
	})
}

// Stall holds all traffic until Heal, which lets it through.
func (p *Proxy) Stall() { p.change(func() { p.faults.stalled = true }) }

// Delay holds each packet for d, until Heal.
func (p *Proxy) Delay(d time.Duration) { p.change(func() { p.faults.delay = d }) }

// CutAfter closes the first connection on which the server sends n more bytes.
func (p *Proxy) CutAfter(n int) {
	p.change(func() {
		p.faults.cutAfter = n
		for l := range p.links {
			l.received = 0
		}
	})
}

// CutOn closes the first connection whose client sends text. The server gets the text; the client gets no answer.
func (p *Proxy) CutOn(text string) { p.change(func() { p.faults.cutOn = []byte(text) }) }

// Cuts counts the connections that CutAfter and CutOn have closed.
func (p *Proxy) Cuts() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cuts
}

// Redirect cuts every connection and sends new ones to another server, as a failover does.
func (p *Proxy) Redirect(upstream string) { p.change(func() { p.upstream = upstream; p.closeAll() }) }

// Heal ends Down, Stall, Delay, and a CutAfter or CutOn that has not fired.
func (p *Proxy) Heal() { p.change(func() { p.faults = faults{} }) }

func (p *Proxy) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	p.changed.Broadcast()
}

func (p *Proxy) closeAll() {
	for l := range p.links {
		p.close(l)
	}
}

func (p *Proxy) close(l *link) {
	l.closed = true
	_, _ = l.client.Close(), l.server.Close()
	delete(p.links, l)
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.faults.down {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", p.upstream) //nolint:noctx // Loopback answers at once.
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server}
	p.links[l] = struct{}{}
	go p.forward(l, client, server)
	go p.forward(l, server, client)
}

func (p *Proxy) forward(l *link, from, to net.Conn) {
	defer p.change(func() { p.close(l) })
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		pass, delay, last := p.admit(l, buffer[:n], from == l.server)
		time.Sleep(delay)
		if _, err := to.Write(pass); err != nil || readErr != nil || last {
			return
		}
	}
}

// admit blocks while the link is silent, and then says how much of data may pass and whether the link ends with it.
func (p *Proxy) admit(l *link, data []byte, fromServer bool) (pass []byte, delay time.Duration, last bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for (l.frozen || p.faults.stalled) && !l.closed {
		p.changed.Wait()
	}
	f := &p.faults
	switch {
	case fromServer && f.cutAfter > 0:
		if l.received += len(data); l.received >= f.cutAfter {
			data, f.cutAfter, last = data[:len(data)-(l.received-f.cutAfter)], 0, true
		}
	case !fromServer && f.cutOn != nil && bytes.Contains(data, f.cutOn):
		f.cutOn, last = nil, true
		_ = l.client.Close()
	}
	if last {
		p.cuts++
	}
	return data, f.delay, last
}
