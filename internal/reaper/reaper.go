// Package reaper cleans up after this process however it ends, SIGKILL included.
package reaper

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// The shell reads until its input closes, which the kernel does for a dead parent too.
// The second rm covers a file that the dying process created during the first.
const script = `trap '' INT TERM HUP
pid=0
while read -r line; do pid=$line; done
[ "$pid" = 0 ] || kill -9 "$pid"
[ -z "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// Reaper owns a scratch directory and, at any one time, one child process.
type Reaper struct {
	shell *exec.Cmd
	pids  io.WriteCloser
}

// New returns a Reaper that removes dir (unless it is "") at Close or when this process ends.
func New(dir string) (*Reaper, error) {
	shell := exec.Command("/bin/sh", "-c", script, "reaper", dir) //nolint:noctx // It must outlive every context.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pids, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the clean-up process: %w", err)
	}
	return &Reaper{shell: shell, pids: pids}, nil
}

// Close kills the current child and removes the directory.
func (r *Reaper) Close() error {
	return errors.Join(r.pids.Close(), r.shell.Wait())
}

// Child is a process that cannot outlive its Reaper.
type Child struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts cmd. The previous child must have exited.
func (r *Reaper) Start(cmd *exec.Cmd) (*Child, error) {
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	child := &Child{cmd: cmd, exited: make(chan struct{})}
	_, err := fmt.Fprintln(r.pids, cmd.Process.Pid)
	go func() {
		_ = cmd.Wait()                 // Callers read the outcome from ExitCode.
		_, _ = fmt.Fprintln(r.pids, 0) // The id may now be given to a stranger.
		close(child.exited)
	}()
	if err != nil {
		child.Stop(syscall.SIGKILL)
		return nil, fmt.Errorf("register %s for clean-up: %w", cmd.Path, err)
	}
	return child, nil
}

// Pid is the child's process id.
func (c *Child) Pid() int { return c.cmd.Process.Pid }

// Exited is closed once the child has ended.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// ExitCode waits for the child to end. It is -1 if a signal ended it.
func (c *Child) ExitCode() int {
	<-c.exited
	return c.cmd.ProcessState.ExitCode()
}

// Signal signals the child, if it is still running.
func (c *Child) Signal(sig syscall.Signal) {
	_ = c.cmd.Process.Signal(sig) // It fails only for a child that has ended.
}

// Stop signals the child and waits for it to end.
func (c *Child) Stop(sig syscall.Signal) {
	c.Signal(sig)
	<-c.exited
}
