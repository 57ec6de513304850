package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/binsync/binsync/internal/reaper"
)

// measure is one run. cpu and peak are the tool's own, and zero for the server's floor.
type measure struct {
	wall, cpu time.Duration
	peak      int64
}

// process is a contender's program, with its output in a file.
type process struct {
	*reaper.Child
	reaper *reaper.Reaper
	cmd    *exec.Cmd
	output string
	began  time.Time
}

func (l *lab) start(program string, args ...string) *process {
	output := must(os.CreateTemp(l.dir, "output-"))
	defer func() { _ = output.Close() }()
	p := &process{reaper: must(reaper.New("")), cmd: exec.CommandContext(l.ctx, program, args...), output: output.Name()}
	p.cmd.Stdout, p.cmd.Stderr = output, output
	p.cmd.Env = append(os.Environ(), "SOURCE_PASSWORD="+string(l.source.Endpoint("").Password), "TARGET_PASSWORD="+string(l.target.Endpoint("").Password))
	p.began = time.Now()
	p.Child = must(p.reaper.Start(p.cmd))
	return p
}

func (p *process) failed(what string) {
	output := must(os.ReadFile(p.output))
	check(fmt.Errorf("%s %s:\n%s", p.cmd.Path, what, output[max(0, len(output)-3000):]))
}

func (p *process) expectRunning() {
	select {
	case <-p.Exited():
		p.failed("ended early")
	default:
	}
}

// finish waits for the program to succeed.
func (p *process) finish() measure {
	// The kernel's own figure for an ended child counts this program's memory from before the exec.
	var m measure
	for running := true; running; {
		m.peak = max(m.peak, p.peak())
		select {
		case <-p.Exited():
			running = false
		case <-time.After(20 * time.Millisecond):
		}
	}
	if m.wall = time.Since(p.began); p.ExitCode() != 0 {
		p.failed("failed")
	}
	m.cpu = p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	check(p.reaper.Close())
	return m
}

// says waits until the program has printed text, and measures it up to there.
func (p *process) says(text string) measure {
	for !bytes.Contains(must(os.ReadFile(p.output)), []byte(text)) {
		p.expectRunning()
		time.Sleep(20 * time.Millisecond)
	}
	return measure{wall: time.Since(p.began), cpu: p.cpu(), peak: p.peak()}
}

func (p *process) kill() {
	p.Stop(syscall.SIGKILL)
	check(p.reaper.Close())
}

// cpu reads the running program's user and system time, which Linux counts in hundredths of a second.
func (p *process) cpu() time.Duration {
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid()))))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * 10 * time.Millisecond
}

// peak is the highest resident size so far, or 0 once the program has ended.
func (p *process) peak() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &bytes)
	return bytes << 10
}
