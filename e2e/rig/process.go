package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/binsync/binsync/internal/reaper"
)

// Process is one run of the program. It is killed when the test ends.
type Process struct {
	*reaper.Child
	Patience time.Duration // how long Expect waits

	job            *Job
	args           []string
	stdout, stderr syncBuffer
}

// Spawn starts `binsync args...` in the job's directory and does not wait.
func (j *Job) Spawn(args ...string) *Process {
	j.t.Helper()
	// A rename, because another command may be reading the file.
	config := filepath.Join(j.Dir, "binsync.yaml")
	check(j.t, os.WriteFile(config+".new", []byte(j.Config()), 0o600))
	check(j.t, os.Rename(config+".new", config))

	p := &Process{Patience: *patience, job: j, args: args}
	cmd := exec.CommandContext(context.Background(), Program(j.t), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.Dir, &p.stdout, &p.stderr
	cmd.Env = append(os.Environ(), "DB_PASSWORD="+Password, "BINSYNC_PAUSE_DIR="+j.pauseDir(),
		"TZ=Asia/Kolkata", "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, j.Env...)

	cleaner, err := reaper.New("")
	check(j.t, err)
	p.Child, err = cleaner.Start(cmd)
	check(j.t, err)
	go func() {
		<-p.Exited()
		_ = cleaner.Close()
	}()
	j.t.Cleanup(p.Kill)
	j.history = append(j.history, p)
	return p
}

// Run runs `binsync args...` to its end, whatever its exit code.
func (j *Job) Run(args ...string) *Process {
	j.t.Helper()
	p := j.Spawn(args...)
	p.await()
	return p
}

// Must runs `binsync args...`, which must exit 0.
func (j *Job) Must(args ...string) *Process {
	j.t.Helper()
	return j.Spawn(args...).Expect(0)
}

// Expect waits for the process, which must exit with code and have printed each of texts.
func (p *Process) Expect(code int, texts ...string) *Process {
	t := p.job.t
	t.Helper()
	p.await()
	if p.ExitCode() != code {
		t.Fatalf("want exit code %d from %s", code, p)
	}
	for _, text := range texts {
		if !strings.Contains(p.Output(), text) {
			t.Fatalf("want %q from %s", text, p)
		}
	}
	return p
}

func (p *Process) await() {
	p.job.t.Helper()
	select {
	case <-p.Exited():
	case <-time.After(p.Patience):
		p.job.t.Fatalf("waited %s for %s", p.Patience, p)
	}
}

// Kill is kill -9.
func (p *Process) Kill() { p.Stop(syscall.SIGKILL) }

// Terminate sends SIGTERM, after which the process must exit 0.
func (p *Process) Terminate() {
	p.job.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Expect(0)
}

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.Exited():
		return false
	default:
		return true
	}
}

// Stdout is the results so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is the log so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Output is Stdout followed by Stderr.
func (p *Process) Output() string { return p.Stdout() + p.Stderr() }

// JSON decodes Stdout.
func (p *Process) JSON(into any) {
	p.job.t.Helper()
	if err := json.Unmarshal([]byte(p.Stdout()), into); err != nil {
		p.job.t.Fatalf("%v in the output of %s", err, p)
	}
}

func (p *Process) String() string {
	state := "running"
	if !p.Running() {
		state = fmt.Sprint("exit code ", p.ExitCode())
	}
	output := p.Output()
	return fmt.Sprintf("binsync %s (%s):\n%s", strings.Join(p.args, " "), state, output[max(0, len(output)-2000):])
}

// inspect fails the test for what no run may ever print.
func (p *Process) inspect() {
	output := p.Output()
	p.job.noPassword(fmt.Sprint("binsync ", p.args), output)
	for _, sign := range []string{"WARNING: DATA RACE", "panic: ", "fatal error: "} {
		if i := strings.Index(output, sign); i >= 0 {
			p.job.t.Errorf("binsync %v crashed or raced:\n%.6000s", p.args, output[i:])
		}
	}
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
