package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/commands.md")

func TestCommandLine(t *testing.T) {
	for _, c := range []struct {
		args           string
		code           int
		stdout, stderr string
	}{
		{"--version", 0, "binsync version ", ""},
		{"completion bash", 0, "complete -o default", ""},
		{"--help", 0, "Exit codes", ""},
		{"rnu", 2, "", "Did you mean this?"},
		{"run --onec", 2, "", "binsync run --help"},
		{"run now", 2, "", "unknown command"},
		{"init", 2, "", `"source" not set`},
		{"wait --timeout soon", 2, "", "invalid duration"},
		{"status -c absent.yaml", 2, "", "binsync init"},
		{"status -c absent.yaml --json", 2, `{"exit_code":2,"problems":[{"cause":"cannot read`, `"level":"ERROR"`},
	} {
		var stdout, stderr strings.Builder
		code := execute(t.Context(), strings.Fields(c.args), strings.NewReader(""), &stdout, &stderr)
		matches := func(got *strings.Builder, want string) bool {
			return strings.Contains(got.String(), want) && (want != "" || got.Len() == 0)
		}
		if code != c.code || !matches(&stdout, c.stdout) || !matches(&stderr, c.stderr) {
			t.Errorf("binsync %s: exit code %d\nstdout: %.300s\nstderr: %s", c.args, code, &stdout, &stderr)
		}
	}
}

func reference(parent *cobra.Command) string {
	var text strings.Builder
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		var help strings.Builder
		cmd.SetOut(&help)
		cobra.CheckErr(cmd.Help())
		own, _, _ := strings.Cut(help.String(), "\nGlobal Flags:")
		fmt.Fprintf(&text, "\n### %s\n\n```text\n%s```\n%s", cmd.CommandPath(), own, reference(cmd))
	}
	return text.String()
}

func TestCommandReferenceIsTheRealHelp(t *testing.T) {
	const path, heading = "../../docs/commands.md", "## Reference\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), heading)
	want := introduction + heading + reference(new(app).root())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/commands.md differs from the help: run go test ./cmd/binsync -run Reference -update")
	}
}
