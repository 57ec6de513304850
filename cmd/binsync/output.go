package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/status"
)

// print writes a command's result to stdout: the value with --json, else what text writes.
func (a *app) print(value any, text func(w io.Writer)) error {
	a.printed = true
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	var out bytes.Buffer
	text(&out)
	_, err := out.WriteTo(a.stdout)
	return err
}

type failure struct {
	ExitCode int              `json:"exit_code"`
	Problems []status.Problem `json:"problems"`
}

func (a *app) printError(err error) {
	problems := status.ProblemsOf(err)
	if !a.json || a.log == nil {
		writeProblems(a.stderr, problems)
		return
	}
	for _, problem := range problems {
		a.log.Error(problem.Cause, "remedy", problem.Remedy)
	}
	if !a.printed {
		_ = a.print(failure{fault.ExitCode(err), problems}, nil) // stderr has it too
	}
}

func writeProblems(w io.Writer, problems []status.Problem) {
	for _, problem := range problems {
		fmt.Fprintf(w, "error: %s\n", problem.Cause)
		if problem.Remedy != "" {
			fmt.Fprintf(w, "  fix: %s\n", strings.ReplaceAll(problem.Remedy, "\n", "\n       "))
		}
	}
}

// confirm asks a question on stderr and fails unless stdin answers yes.
func (a *app) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := a.stdin.ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return fault.Config("not confirmed, so nothing was changed", "answer y, or pass --yes")
}

// confirmInTerminal asks only a person, so that a script needs no flag.
func (a *app) confirmInTerminal(ctx context.Context, question string) error {
	if !progress.NewScreen(a.stdout).Terminal() {
		return nil
	}
	return a.confirm(ctx, question)
}
