package localdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/binsync/binsync/internal/reaper"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

// Other users of the machine can reach loopback too, so root has a password.
var rootPassword = rand.Text()

var errPortTaken = errors.New("the port is taken")

// Options describe a server. Its binlog is on, in row format.
type Options struct {
	Binary  Binary   // the zero value is Find(ctx, "")
	GTID    bool     // MariaDB always has its own kind
	Flags   []string // these come last, so they win
	Durable bool     // sync commits to disk; without it they survive a killed server but not a power cut
}

// Server is a running server. It and its files are gone after Stop, or once this process has ended.
type Server struct {
	Addr   string // 127.0.0.1:port
	Binary Binary

	password string
	options  Options
	id       int32
	dir      string
	db       *sql.DB
	reaper   *reaper.Reaper
	process  *reaper.Child
}

// Start starts a server with no data on a free port. ctx bounds only the start.
func Start(ctx context.Context, o Options) (_ *Server, err error) {
	if o.Binary.Path == "" {
		if o.Binary, err = Find(ctx, ""); err != nil {
			return nil, err
		}
	}
	s := &Server{Binary: o.Binary, password: rootPassword, options: o, id: 1 + mathrand.Int32N(1<<30)}
	if s.dir, err = os.MkdirTemp("", "binsync-mysqld-"); err != nil {
		return nil, fmt.Errorf("create the server's directory: %w", err)
	}
	if s.reaper, err = reaper.New(s.dir); err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	if err = s.prepare(ctx); err == nil {
		err = s.launchOnFreePort(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Attach describes a MySQL server that something else runs, such as a container. Only Endpoint and DB apply to it.
func Attach(addr, rootPassword, version string) *Server {
	s := &Server{Addr: addr, Binary: Binary{Version: version, Release: version}, password: rootPassword}
	s.db = s.Endpoint("").Open()
	return s
}

func (s *Server) prepare(ctx context.Context) error {
	accounts := "SET sql_log_bin=0;\n" +
		"CREATE USER IF NOT EXISTS root@'%' IDENTIFIED BY '" + s.password + "';\n" +
		"GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;\n"
	return errors.Join(
		os.WriteFile(s.initFile(), []byte(accounts), 0o600),
		os.Mkdir(filepath.Join(s.dir, "files"), 0o700),
		newDataDir(ctx, s.Binary, s.DataDir()),
	)
}

func (s *Server) launchOnFreePort(ctx context.Context) (err error) {
	for range 20 {
		if s.Addr, err = FreeAddr(ctx); err != nil {
			return err
		}
		if err = s.launch(ctx); !errors.Is(err, errPortTaken) {
			break
		}
	}
	if err == nil {
		s.db = s.Endpoint("").Open()
	}
	return err
}

func (s *Server) launch(ctx context.Context) (err error) {
	if err := errors.Join(os.RemoveAll(s.pidFile()), os.RemoveAll(s.logFile())); err != nil {
		return err
	}
	cmd := s.Binary.command(context.WithoutCancel(ctx), s.Binary.Path, s.flags()...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the owner to handle
	process, err := s.reaper.Start(cmd)
	if err != nil {
		return err
	}
	s.process = process

	db := s.Endpoint("").Open()
	defer db.Close()
	for {
		// The pid file is written after the port is bound, so what answers is this server.
		if _, err := os.Stat(s.pidFile()); err == nil && db.PingContext(ctx) == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w\n%s", s.Binary, ctx.Err(), s.Log())
		case <-process.Exited():
			if strings.Contains(s.Log(), "already in use") {
				return fmt.Errorf("start %s on %s: %w", s.Binary, s.Addr, errPortTaken)
			}
			return fmt.Errorf("%s exited at start:\n%s", s.Binary, s.Log())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Endpoint reaches database (which may be "") as root.
func (s *Server) Endpoint(database string) mysqlconn.Endpoint {
	return mysqlconn.Endpoint{
		Name: "local", Network: "tcp", Address: s.Addr,
		User: "root", Password: mysqlconn.Secret(s.password), Database: database, Timeout: 5 * time.Minute,
	}
}

// DB is a shared root connection pool with no default database. Stop closes it.
func (s *Server) DB() *sql.DB { return s.db }

// Pid is the id of the server's current process.
func (s *Server) Pid() int { return s.process.Pid() }

// Kill ends the server as a crash would, and keeps its data for Restart.
func (s *Server) Kill() { s.process.Stop(syscall.SIGKILL) }

// Shutdown ends the server cleanly, and keeps its data for Restart.
func (s *Server) Shutdown() { s.process.Stop(syscall.SIGTERM) }

// Restart shuts the server down if it is running, and starts it on the same port and data.
func (s *Server) Restart() error {
	s.Shutdown()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	return s.launch(ctx)
}

// Stop ends the server and deletes its data. Calling it again does nothing.
func (s *Server) Stop() {
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.process != nil {
		s.Kill()
	}
	_ = s.reaper.Close() // At worst a temporary directory stays.
}

// Log is the server's error log since its last start.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logFile())
	return string(log)
}

// DataDir holds the server's tables and binlogs.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

func (s *Server) pidFile() string  { return filepath.Join(s.dir, "mysqld.pid") }
func (s *Server) logFile() string  { return filepath.Join(s.dir, "error.log") }
func (s *Server) initFile() string { return filepath.Join(s.dir, "accounts.sql") }
