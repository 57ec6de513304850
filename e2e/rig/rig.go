// Package rig runs the binsync program against real servers, for the end-to-end tests.
// It shares no code with the product's reading, routing or writing, so it can judge them.
package rig

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/internal/reaper"
)

// patience bounds every wait. Only a failing test uses it up, so a shorter one speeds up debugging.
var patience = flag.Duration("patience", Scaled(90*time.Second, 30*time.Minute), "the longest that a test waits for one thing")

// scratch holds the program and every job's directory.
var scratch string

// Main runs the tests and cleans up. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	var cleaner *reaper.Reaper
	if scratch, err = os.MkdirTemp("", "binsync-e2e-"); err == nil {
		cleaner, err = reaper.New(scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	dbtest.StopShared()
	_ = cleaner.Close()
	os.Exit(code)
}

// Race reports whether the tests, and so the program, are built with the race detector.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "binsync")
	out, err := exec.CommandContext(context.Background(), "go", "build", "-tags=pausepoints", fmt.Sprint("-race=", Race()),
		"-buildvcs=false", "-o", path, "github.com/binsync/binsync/cmd/binsync").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build binsync: %w\n%s", err, out)
	}
	return path, nil
})

// Program returns the path of binsync, built once with pause points.
func Program(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Eventually waits until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(*patience)
	for pause := 5 * time.Millisecond; !done(); pause = min(pause*5/4, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", *patience, what)
		}
		time.Sleep(pause)
	}
}

// Full reports whether BINSYNC_FULL asks for tests at their full size, which takes minutes.
func Full() bool { return os.Getenv("BINSYNC_FULL") != "" }

// Scaled returns full if Full, and otherwise small.
func Scaled[T any](small, full T) T {
	if Full() {
		return full
	}
	return small
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
