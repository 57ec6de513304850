package binlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// stallSeconds is how long the server waits for a reader that its consumer holds back. The default
// minute would cut the stream whenever a target is slow.
const stallSeconds = 3600

// dump is a connection on which the server sends its log.
//
// The syncer logs in, registers and asks for the log. At its first event it is parked in its
// handler, and the packets are read from its connection directly: it would allocate each event, and
// hold a compressed transaction of up to a gigabyte in memory.
type dump struct {
	eventLog
	syncer  *replication.BinlogSyncer
	socket  net.Conn
	contact atomic.Int64 // in Unix nanoseconds
	started context.CancelFunc
	parked  chan struct{}
	unwatch func() bool
}

// dumpRequest says what to dump.
type dumpRequest struct {
	server   mysqlconn.Server
	from     Position
	spool    spool
	serverID uint32
	// follow waits for new events. Otherwise the dump ends with errEndOfLog.
	follow bool
}

// openDump starts a dump, which ctx interrupts.
func (s *Source) openDump(ctx context.Context, r dumpRequest) (*dump, error) {
	tlsConfig, err := s.endpoint.ResolveTLS(ctx)
	if err != nil {
		return nil, err
	}
	socket, err := mysqlconn.Dial(ctx, s.endpoint.Network, s.endpoint.Address)
	if err != nil {
		return nil, err
	}
	d := &dump{socket: socket, parked: make(chan struct{})}
	d.packet.spool = r.spool
	d.unwatch = context.AfterFunc(ctx, func() { _ = socket.Close() })
	config := replication.BinlogSyncerConfig{
		ServerID: r.serverID, Flavor: flavor(r.server), Localhost: "binsync", Host: s.endpoint.Address,
		User: s.endpoint.User, Password: string(s.endpoint.Password), TLSConfig: tlsConfig,
		HeartbeatPeriod: min(s.endpoint.Patience()/4, time.Second), ReadTimeout: s.endpoint.Patience(),
		RawModeEnabled: true, SynchronousEventHandler: d, DisableRetrySync: true, EventCacheCount: 1,
		Dialer: d.dialOnce(), Logger: slog.New(slog.DiscardHandler),
		Option: func(c *client.Conn) error { return d.prepare(c, r.server) },
	}
	if config.ServerID == 0 {
		config.ServerID = spareServerID()
	}
	if !r.follow {
		config.DumpCommandFlag = replication.BINLOG_DUMP_NON_BLOCK
	}
	d.syncer = replication.NewBinlogSyncer(config)
	if err := d.start(ctx, r.from); err != nil {
		d.close()
		return nil, s.explainDump(d, err)
	}
	return d, nil
}

func flavor(server mysqlconn.Server) string {
	if server.MariaDB {
		return mysql.MariaDBFlavor
	}
	return mysql.MySQLFlavor
}

// spareServerID is new for each connection, so that none evicts another or a real replica.
func spareServerID() uint32 { return rand.Uint32() | 1<<31 }

// explainDump tells a missing privilege, which servers report as a failed login, from a real one.
func (s *Source) explainDump(d *dump, err error) error {
	code := mysqlconn.Code(err)
	if d.source != nil && (code == mysql.ER_ACCESS_DENIED_ERROR || code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR) {
		return s.lacksPrivilege("REPLICATION SLAVE", "to read the binlog")
	}
	return err
}

func (s *Source) lacksPrivilege(privilege, purpose string) error {
	return fault.Halt(fmt.Sprintf("user %q lacks the %s privilege on %s, which binsync needs %s", s.endpoint.User, privilege, s.endpoint, purpose),
		fmt.Sprintf("GRANT %s ON *.* to that account", privilege))
}

// dialOnce refuses the second connection, on which a closing syncer would KILL its old connection
// id. After a restart of the server that id is somebody else's.
func (d *dump) dialOnce() client.Dialer {
	var used bool
	return func(context.Context, string, string) (net.Conn, error) {
		if used {
			return nil, net.ErrClosed
		}
		used = true
		return heardConn{d.socket, &d.contact}, nil
	}
}

// heardConn notes when bytes last arrived.
type heardConn struct {
	net.Conn
	last *atomic.Int64
}

func (c heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.last.Store(time.Now().UnixNano())
	}
	return n, err
}

func (d *dump) prepare(c *client.Conn, server mysqlconn.Server) error {
	d.source = c
	c.MaxAllowedPacket = 0
	c.EnableReadBuffering(fileBuffer)
	if _, err := c.Execute(fmt.Sprintf("SET SESSION net_write_timeout = %d", stallSeconds)); err != nil || server.MariaDB {
		return err
	}
	result, err := c.Execute("SELECT @@server_uuid LIMIT 1")
	if err != nil {
		return err
	}
	if uuid, _ := result.GetString(0, 0); uuid != server.Identity {
		return fmt.Errorf("its address led to server %s and then to %s", server.Identity, uuid)
	}
	return nil
}

func (d *dump) start(ctx context.Context, from Position) error {
	waiting, started := context.WithCancel(ctx)
	defer started()
	d.started = started
	streamer, err := d.request(from)
	if err != nil {
		return err
	}
	if _, err := streamer.GetEvent(waiting); ctx.Err() != nil || !errors.Is(err, context.Canceled) {
		return err
	}
	// A request holds only 32 bits of the offset, so one beyond that is reached by reading.
	for from.Mode == ByFile && d.at.file == from.File && d.at.offset < from.Offset {
		if _, err := d.next(); err != nil {
			return err
		}
	}
	return nil
}

func (d *dump) request(from Position) (*replication.BinlogStreamer, error) {
	if from.Mode == ByFile {
		if from.Offset > math.MaxUint32 {
			from.Offset = firstOffset
		}
		return d.syncer.StartSync(mysql.Position{Name: from.File, Pos: uint32(from.Offset)})
	}
	set, err := mysql.ParseGTIDSet(flavor(mysqlconn.Server{MariaDB: from.Mode == ByMariaDBGTID}), from.GTIDs)
	if err != nil {
		return nil, err
	}
	return d.syncer.StartSyncGTID(set)
}

// HandleEvent takes the syncer's first event, which names the file, and parks the syncer.
func (d *dump) HandleEvent(e *replication.BinlogEvent) error {
	rotate, ok := e.Event.(*replication.RotateEvent)
	if !ok {
		return fmt.Errorf("the binlog stream starts with %s", e.Header.EventType)
	}
	d.at = mark{file: string(rotate.NextLogName), offset: rotate.Position}
	d.started()
	<-d.parked
	return net.ErrClosed
}

// close must not run beside next.
func (d *dump) close() {
	d.unwatch()
	_ = d.socket.Close()
	close(d.parked)
	d.syncer.Close()
	d.packet.reset()
}
