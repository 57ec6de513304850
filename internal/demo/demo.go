// Package demo splits a busy parcel database over four shards, on throwaway local servers.
package demo

import (
	"bytes"
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"text/template"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/internal/reaper"
	"github.com/binsync/binsync/pkg/status"
)

const (
	shards = 4
	// killAfterRows is about a third of the copy.
	killAfterRows = 40_000
	streamFor     = 2 * time.Second
	// changesOnShards take the application about a second.
	changesOnShards = 400
)

//go:embed binsync.yaml.tmpl
var configTemplate string

type demo struct {
	program string
	screen  *progress.Screen

	dir, listen    string
	reaper         *reaper.Reaper
	old, new       *localdb.Server
	source, target *sql.DB
	daemon         *daemon
}

// Run tells the story on screen, with program as binsync. It leaves no process or file behind.
func Run(ctx context.Context, program string, screen *progress.Screen) (result Result, err error) {
	d := &demo{program: program, screen: screen}
	defer d.close()
	if err := d.startServers(ctx); err != nil {
		return result, err
	}
	if err := d.configure(ctx); err != nil {
		return result, err
	}

	migrated := make(chan struct{})
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		result.Transactions, err = d.trade(groupCtx, migrated)
		return err
	})
	group.Go(func() error {
		defer close(migrated)
		if err := d.migrate(groupCtx); err != nil {
			return err
		}
		return d.cutOver(groupCtx)
	})
	if err := group.Wait(); err != nil {
		return result, err
	}

	d.say("The application stops. binsync catches up, and plain SQL compares every row of the shards with the old tables.")
	if err := d.binsync(ctx, "wait"); err != nil {
		return result, err
	}
	fmt.Fprintln(screen)
	result.Tables, err = compare(ctx, d.source, d.target)
	return result, err
}

func (d *demo) startServers(ctx context.Context) error {
	binary, err := localdb.Find(ctx, "")
	if err != nil {
		return err
	}
	d.say("Starting two throwaway servers (%s) and filling one with a parcel shop.", binary)
	var group errgroup.Group
	start := func(server **localdb.Server, db **sql.DB) (err error) {
		if *server, err = localdb.Start(ctx, localdb.Options{Binary: binary, GTID: true, Flags: []string{"--local-infile=ON"}}); err == nil {
			*db, err = connect(*server)
		}
		return err
	}
	group.Go(func() error { return start(&d.new, &d.target) })
	group.Go(func() error {
		if err := start(&d.old, &d.source); err != nil {
			return err
		}
		_, err := d.source.ExecContext(ctx, parcelsSQL)
		return err
	})
	return group.Wait()
}

func (d *demo) configure(ctx context.Context) (err error) {
	if d.listen, err = localdb.FreeAddr(ctx); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "binsync-demo-"); err != nil {
		return err
	}
	if d.reaper, err = reaper.New(d.dir); err != nil {
		return err
	}
	var config bytes.Buffer
	err = template.Must(template.New("").Parse(configTemplate)).Execute(&config, struct {
		Listen, Old, New string
		Shards           int
	}{d.listen, d.old.Addr, d.new.Addr, shards})
	if err != nil {
		return err
	}
	d.say("binsync.yaml says where each table goes.")
	fmt.Fprint(d.screen, &config)
	if err := os.WriteFile(filepath.Join(d.dir, "binsync.yaml"), config.Bytes(), 0o600); err != nil {
		return err
	}
	d.say("The check changes nothing.")
	return d.binsync(ctx, "check")
}

func (d *demo) migrate(ctx context.Context) error {
	d.say("The application now places, delivers, reassigns and cancels orders while binsync copies (http://%s).", d.listen)
	if err := d.startDaemon(ctx); err != nil {
		return err
	}
	if err := d.watch(ctx, func(r *status.Report) bool { return r.Totals().RowsCopied >= killAfterRows }); err != nil {
		return err
	}

	d.say("A crash in the middle of the copy. The next run goes on from its checkpoint.")
	fmt.Fprintln(d.screen, "$ kill -9", d.daemon.Pid())
	d.daemon.Stop(syscall.SIGKILL)
	if err := d.startDaemon(ctx); err != nil {
		return err
	}
	lastCopying := time.Now()
	return d.watch(ctx, func(r *status.Report) bool {
		if r.Phase != status.PhaseStreaming {
			lastCopying = time.Now()
		}
		return time.Since(lastCopying) >= streamFor
	})
}

func (d *demo) cutOver(ctx context.Context) error {
	d.say("The cutover, while the application goes on. It verifies every row first.")
	if err := d.binsync(ctx, "throttle", "--rows-per-second=0"); err != nil {
		return err
	}
	if err := d.binsync(ctx, "cutover", "--yes"); err != nil {
		return err
	}
	d.say("The application follows /v1/mode to the shards. Its orders stream back, so a rollback would lose none.")
	return d.watch(ctx, func(r *status.Report) bool { return r.Totals().Changes >= changesOnShards })
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.screen, "\n== "+format+"\n", args...) }

func (d *demo) close() {
	if d.reaper != nil {
		_ = d.reaper.Close() // At worst a temporary directory stays.
	}
	for _, db := range []*sql.DB{d.source, d.target} {
		if db != nil {
			_ = db.Close()
		}
	}
	for _, server := range []*localdb.Server{d.old, d.new} {
		if server != nil {
			server.Stop()
		}
	}
}
