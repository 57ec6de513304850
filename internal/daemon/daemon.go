// Package daemon runs a job as a service: with its control socket, its HTTP address, its progress
// display and its supervisor.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/binsync/binsync/internal/control"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/internal/web"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/status"
)

// Options says how to run.
type Options struct {
	// Once ends the run when the job has caught up.
	Once    bool
	Version string
	Log     *slog.Logger
	// Screen shows progress bars. If it is nil, progress is logged.
	Screen *progress.Screen
}

// Run starts the job and serves it until ctx ends. It returns the job's last status.
func Run(ctx context.Context, cfg *config.Config, o Options) (status.Report, error) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit(cfg.Tuning.Memory))
	}
	j, err := job.Open(cfg, o.Log)
	if err != nil {
		return status.Report{}, err
	}
	defer j.Close()

	if _, err := os.Stat(cfg.StateDir); err != nil {
		defer os.Remove(cfg.StateDir) // which fails unless it stayed empty, as after a refusal
	}
	socket, err := control.Listen(ctx, cfg.SocketPath())
	if err != nil {
		return status.Report{}, err
	}
	defer serve(socket, control.Handler(j))()
	defer os.Remove(cfg.SocketPath())

	// The address is taken before the job starts, so that a clash has written nothing, and is served
	// after, so that whoever gets an answer finds the job started.
	var address net.Listener
	if cfg.Listen != "" {
		if address, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
			return status.Report{}, fmt.Errorf("%w; give each job its own listen address", err)
		}
		defer address.Close()
	}
	if err := j.Start(ctx); err != nil {
		if errors.Is(err, context.Canceled) && !o.Once {
			return j.Status(), nil
		}
		return status.Report{}, err
	}

	m := &monitor{Options: o, status: j.Status}
	started := []any{"job", cfg.Name, "version", o.Version, "phase", j.Status().Phase}
	if address != nil {
		defer serve(address, web.Handler(web.Options{Config: cfg, Status: j.Status, Mode: j.Mode, Meter: &m.meter, Version: o.Version}))()
		started = append(started, "status_page", "http://"+address.Addr().String()+"/")
	}
	o.Log.Info("started", started...)
	notify(systemd.SdNotifyReady)
	defer m.start()()
	defer context.AfterFunc(ctx, func() {
		notify(systemd.SdNotifyStopping)
		o.Log.Info("stopping once the writes in flight are done; a second signal stops at once")
	})()
	err = j.Run(ctx, o.Once)
	return j.Status(), err
}

// memoryLimit leaves the collector room above the budget, and the process room above the heap:
// at the default budget, resident memory stays under 256 MB.
func memoryLimit(budget int64) int64 { return budget + max(budget/2, 64<<20) }

// serve answers requests until stop is called. That cancels those in progress and lets them reply.
func serve(listener net.Listener, handler http.Handler) (stop func()) {
	const patience = 10 * time.Second
	requests, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: patience, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	go func() { _ = server.Serve(listener) }() // it retries what can be retried, and ends with Shutdown
	return func() {
		cancel()
		ctx, done := context.WithTimeout(context.Background(), patience)
		defer done()
		_ = server.Shutdown(ctx) // the process is about to end
	}
}

// notify does nothing unless systemd started the process.
func notify(state string) { _, _ = systemd.SdNotify(false, state) }
