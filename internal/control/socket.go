package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/job"
)

// longestAddress is what a socket address holds on every supported system.
const longestAddress = 103

// ErrNoDaemon means that nothing listens on the job's control socket.
var ErrNoDaemon = errors.New("no daemon is running for this job")

// Listen opens the control socket for its owner alone, and takes over one that a dead daemon left.
// The caller removes the file when it is done.
func Listen(ctx context.Context, path string) (net.Listener, error) {
	if conn, err := dial(ctx, path); err == nil {
		_ = conn.Close()
		return nil, job.ErrRunning
	}
	var listener net.Listener
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.RemoveAll(path))
	if err == nil {
		err = withAddress(path, func(address string) (err error) {
			listener, err = new(net.ListenConfig).Listen(ctx, "unix", address)
			return err
		})
	}
	if err == nil {
		if err = os.Chmod(path, 0o600); err == nil {
			listener.(*net.UnixListener).SetUnlinkOnClose(false)
			return listener, nil
		}
		_ = listener.Close()
	}
	return nil, fault.Config(fmt.Sprintf("cannot use state_dir %s: %s", filepath.Dir(path), fault.List(err)[0]),
		"choose a directory on a local disk that this user can write")
}

func dial(ctx context.Context, path string) (conn net.Conn, err error) {
	err = withAddress(path, func(address string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	switch {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrNoDaemon
	case errors.Is(err, os.ErrPermission):
		return nil, fault.Config("this user may not open "+path, "run the command as the daemon's user")
	}
	return conn, err
}

// withAddress gives use a name for path that fits a socket address.
func withAddress(path string, use func(address string) error) error {
	if len(path) <= longestAddress {
		return use(path)
	}
	// Not TMPDIR, which may be long too.
	short, err := os.MkdirTemp("/tmp", "binsync")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "state")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
