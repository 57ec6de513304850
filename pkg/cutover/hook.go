package cutover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/binsync/binsync/pkg/config"
)

// Direction is the way that the application is being moved.
type Direction string

// The directions, named after their commands.
const (
	Cutover  Direction = "cutover"
	Rollback Direction = "rollback"
)

// Hook is a moment at which the operator's command runs.
type Hook string

// The hooks, named as in the config.
const (
	BeforeFence Hook = "before_fence"
	Switch      Hook = "switch"
	Abandoned   Hook = "abandoned"
)

// Command returns the hook's command line, which is empty if the config has none.
func (h Hook) Command(cfg *config.Config) string {
	hooks := cfg.Cutover.Hooks
	return map[Hook]string{BeforeFence: hooks.BeforeFence, Switch: hooks.Switch, Abandoned: hooks.Abandoned}[h]
}

// Run runs the hook in the config's directory. At the time limit it is killed with its children.
func (h Hook) Run(ctx context.Context, cfg *config.Config, direction Direction) error {
	line, limit := h.Command(cfg), cfg.Cutover.Hooks.Timeout
	if line == "" {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output tail
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", line) //nolint:gosec // the operator's own command; values go in the environment
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = cfg.Path("."), append(os.Environ(), h.environment(cfg, direction)...), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 20 * time.Millisecond // a process that the hook left running may keep its output open
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("the %s hook did not end within %s%s", h, limit, output.quote(cfg))
	default:
		return fmt.Errorf("the %s hook failed: %w%s", h, err, output.quote(cfg))
	}
}

func (h Hook) environment(cfg *config.Config, direction Direction) []string {
	from, to := "source", "targets"
	if direction == Rollback {
		from, to = to, from
	}
	return []string{
		"BINSYNC_JOB=" + cfg.Name, "BINSYNC_HOOK=" + string(h), "BINSYNC_COMMAND=" + string(direction),
		"BINSYNC_FROM=" + from, "BINSYNC_TO=" + to,
		"BINSYNC_SOURCES=" + describe(cfg.Sources), "BINSYNC_TARGETS=" + describe(cfg.Targets),
	}
}

func describe(servers []config.Server) string {
	lines := make([]string, len(servers))
	for i, s := range servers {
		lines[i] = s.Name + " " + s.Endpoint.Address + " " + s.Endpoint.Database
	}
	return strings.Join(lines, "\n")
}

// tail keeps the end of a hook's output.
type tail struct{ kept []byte }

const (
	shownOutput = 500
	// keptOutput is larger, so that a password is whole when it is looked for.
	keptOutput = 8 * shownOutput
)

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = slices.Delete(t.kept, 0, max(0, len(t.kept)-keptOutput))
	return len(p), nil
}

func (t *tail) quote(cfg *config.Config) string {
	text := bytes.TrimSpace(t.kept)
	for _, server := range slices.Concat(cfg.Sources, cfg.Targets) {
		if password := server.Endpoint.Password; password != "" {
			text = bytes.ReplaceAll(text, []byte(password), []byte(password.String()))
		}
	}
	if len(text) == 0 {
		return ""
	}
	return fmt.Sprintf("; it printed %q", text[max(0, len(text)-shownOutput):])
}
