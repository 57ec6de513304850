package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/internal/reaper"
	"github.com/binsync/binsync/pkg/status"
)

// daemon is a `binsync run` in a process of its own, so that the demo can kill it.
type daemon struct {
	*reaper.Child
	log bytes.Buffer // to be read once it has exited
}

func (d *demo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.program, args...)
	cmd.Dir = d.dir
	cmd.Env = append(os.Environ(),
		"OLD_PASSWORD="+string(d.old.Endpoint("").Password), "NEW_PASSWORD="+string(d.new.Endpoint("").Password))
	return cmd
}

// binsync runs a command as the user would, and shows its output.
func (d *demo) binsync(ctx context.Context, args ...string) error {
	fmt.Fprintf(d.screen, "$ binsync %s\n", strings.Join(args, " "))
	cmd := d.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = d.screen, d.screen
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("binsync %s: %w", args[0], err)
	}
	return nil
}

func (d *demo) startDaemon(ctx context.Context) (err error) {
	fmt.Fprintln(d.screen, "$ binsync run &")
	d.daemon = &daemon{}
	cmd := d.command(context.WithoutCancel(ctx), "run") // the reaper ends it
	cmd.Stderr = &d.daemon.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	d.daemon.Child, err = d.reaper.Start(cmd)
	return err
}

// watch shows the daemon's progress until done: redrawn on a terminal, and a line a second elsewhere.
func (d *demo) watch(ctx context.Context, done func(*status.Report) bool) error {
	defer d.screen.Show("")
	var meter progress.Meter
	var lastLine time.Time
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-d.daemon.Exited():
			return fmt.Errorf("the daemon exited with code %d:\n%s", d.daemon.ExitCode(), &d.daemon.log)
		case <-time.After(200 * time.Millisecond):
		}
		report := new(status.Report)
		if d.get(ctx, "/v1/status", report) != nil {
			continue // It is not listening yet.
		}
		if report.Halt != nil {
			return fmt.Errorf("the daemon halted: %s", report.Halt.Cause)
		}
		meter.Observe(report, time.Now())
		d.screen.Show(meter.Frame(report, d.screen))
		if done(report) {
			meter.Write(d.screen, report, len(placements))
			return nil
		}
		if !d.screen.Terminal() && time.Since(lastLine) >= time.Second {
			total := report.Totals()
			fmt.Fprintf(d.screen, "%s: %d rows copied, %d changes applied\n", report.Phase, total.RowsCopied, total.Changes)
			lastLine = time.Now()
		}
	}
}

// get decodes one of the daemon's documents.
func (d *demo) get(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.listen+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(into)
}
