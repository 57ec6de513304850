package mysqlconn

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
)

// rawSession makes a SELECT return stored bytes, with TIMESTAMP in UTC and CHAR unpadded.
const rawSession = "SET NAMES utf8mb4, character_set_results=NULL, time_zone='+00:00', autocommit=1, " +
	"sql_auto_is_null=0, sql_select_limit=18446744073709551615, sql_big_selects=1, sql_mode='" + SQLMode + "'"

const (
	readBuffer = 128 << 10
	// keptBuffer is the most that an idle connection keeps of the memory that a large row needed.
	keptBuffer = 4 << 20
)

// Raw is a connection for reading many rows. It hands them over as the server framed them, where
// database/sql would allocate for each value. It serves one goroutine at a time.
type Raw struct {
	conn    *client.Conn
	socket  net.Conn
	request []byte
	packet  bytes.Buffer
	broken  bool
}

// DialRaw opens a Raw connection.
func (e Endpoint) DialRaw(ctx context.Context) (*Raw, error) {
	r, _, err := e.dialRaw(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.Query(ctx, []byte(rawSession), nil); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// ResolveTLS returns the TLS config for a client that cannot fall back by itself: nil if TLS is
// off, or optional and the server lacks it.
func (e Endpoint) ResolveTLS(ctx context.Context) (*tls.Config, error) {
	if e.TLS == nil || !e.TLSOptional {
		return e.TLS, nil
	}
	r, used, err := e.dialRaw(ctx)
	if err != nil {
		return nil, err
	}
	r.Close()
	return used, nil
}

func (e Endpoint) dialRaw(ctx context.Context) (_ *Raw, _ *tls.Config, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := Dial(ctx, e.Network, e.Address)
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	defer func() {
		// The client panics if a server that is asked for its public key has none.
		if problem := recover(); problem != nil {
			_ = socket.Close()
			err = fmt.Errorf("the server's answer to the login could not be read (%v); it may need TLS", problem)
		}
	}()
	dialed := func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	conn, err := client.ConnectWithDialer(ctx, e.Network, e.Address, e.User, string(e.Password), "", dialed,
		func(c *client.Conn) error {
			c.SetTLSConfig(e.TLS)
			c.ReadTimeout, c.WriteTimeout, c.BufferSize = e.Patience(), e.Patience(), readBuffer
			c.SetAttributes(map[string]string{"program_name": "binsync"})
			c.UnsetCapability(protocol.CLIENT_QUERY_ATTRIBUTES)
			c.UnsetCapability(protocol.CLIENT_DEPRECATE_EOF)
			return nil
		})
	if err != nil && e.TLS != nil && e.TLSOptional && strings.Contains(err.Error(), "does not support TLS") {
		e.TLS = nil
		return e.dialRaw(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	conn.EnableReadBuffering(readBuffer)
	return &Raw{conn: conn, socket: socket}, e.TLS, nil
}

// Query runs a statement and calls each with every row, in text-protocol framing. The row is valid
// during the call. An error from each is returned as it is and breaks the connection.
func (r *Raw) Query(ctx context.Context, query []byte, each func(row []byte) error) error {
	stop := context.AfterFunc(ctx, r.closeSocket)
	err := r.query(query, each)
	if !stop() {
		r.broken = true
		return ctx.Err()
	}
	if err != nil && Code(err) == 0 {
		r.Close()
	}
	if r.packet.Cap() > keptBuffer {
		r.packet = bytes.Buffer{}
	}
	return err
}

func (r *Raw) query(query []byte, each func(row []byte) error) error {
	r.conn.ResetSequence()
	r.request = append(append(r.request[:0], 0, 0, 0, 0, protocol.COM_QUERY), query...)
	if err := r.conn.WritePacket(r.request); err != nil {
		return err
	}
	first, err := r.read()
	if err != nil || first[0] == protocol.OK_HEADER {
		return err
	}
	if err := r.untilEOF(nil); err != nil { // the column definitions
		return err
	}
	return r.untilEOF(each)
}

func (r *Raw) untilEOF(each func(packet []byte) error) error {
	for {
		packet, err := r.read()
		if err != nil || packet[0] == protocol.EOF_HEADER && len(packet) < 9 {
			return err
		}
		if each != nil {
			if err := each(packet); err != nil {
				r.broken = true
				return err
			}
		}
	}
}

func (r *Raw) read() ([]byte, error) {
	r.packet.Reset()
	if err := r.conn.ReadPacketTo(&r.packet); err != nil {
		return nil, err
	}
	packet := r.packet.Bytes()
	if len(packet) == 0 {
		return nil, errors.New("the server sent an empty packet")
	}
	if packet[0] == protocol.ERR_HEADER {
		return nil, r.conn.HandleErrorPacket(bytes.Clone(packet))
	}
	return packet, nil
}

// Broken reports whether the connection can no longer be used.
func (r *Raw) Broken() bool { return r.broken }

// Close ends the connection. It may be called more than once.
func (r *Raw) Close() {
	r.broken = true
	r.closeSocket()
}

func (r *Raw) closeSocket() { _ = r.socket.Close() }
