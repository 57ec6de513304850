// Package dbtest gives tests real servers, shared within a test binary and started on first use.
package dbtest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
)

type sharedKey struct {
	name, path string
	gtid       bool
}

var (
	mu        sync.Mutex
	binaries  = map[string]localdb.Binary{}
	servers   = map[sharedKey]*localdb.Server{}
	databases atomic.Int64
)

// Main runs a package's tests, stops the shared servers and exits. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	StopShared()
	os.Exit(code)
}

// StopShared stops the shared servers, for a TestMain that has more to do than Main.
func StopShared() {
	mu.Lock()
	defer mu.Unlock()
	for _, server := range servers {
		server.Stop()
	}
	clear(servers)
}

// Binary finds or installs a server program. "" is the default one.
func Binary(t testing.TB, version string) localdb.Binary {
	t.Helper()
	mu.Lock()
	defer mu.Unlock()
	if _, found := binaries[version]; !found {
		binary, err := localdb.Find(t.Context(), version)
		if err != nil {
			t.Fatal(err)
		}
		binaries[version] = binary
	}
	return binaries[version]
}

// Shared returns the default server, with GTIDs on. Tests must leave its global settings alone.
func Shared(t testing.TB) *localdb.Server {
	t.Helper()
	return SharedVersion(t, "", true)
}

// SharedVersion returns the shared server of one version and GTID mode.
func SharedVersion(t testing.TB, version string, gtid bool) *localdb.Server {
	t.Helper()
	return Named(t, "", localdb.Options{Binary: Binary(t, version), GTID: gtid})
}

// Named returns the shared server with this name, program and GTID mode. The first call decides its flags.
func Named(t testing.TB, name string, options localdb.Options) *localdb.Server {
	t.Helper()
	key := sharedKey{name, options.Binary.Path, options.GTID || options.Binary.Version == localdb.MariaDB}
	mu.Lock()
	defer mu.Unlock()
	if servers[key] == nil {
		server, err := localdb.Start(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		servers[key] = server
	}
	return servers[key]
}

// Private starts a server that the test may restart or reconfigure. It stops when the test ends.
func Private(t testing.TB, options localdb.Options) *localdb.Server {
	t.Helper()
	server, err := localdb.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// Database creates an empty database and drops it when the test ends.
func Database(t testing.TB, server *localdb.Server) string {
	t.Helper()
	name := fmt.Sprint("test", databases.Add(1))
	if _, err := server.DB().ExecContext(t.Context(), "CREATE DATABASE "+name+" CHARACTER SET utf8mb4"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := server.DB().ExecContext(context.Background(), "DROP DATABASE IF EXISTS "+name); err != nil {
			t.Logf("drop %s: %v", name, err)
		}
	})
	return name
}

// Versions is what BINSYNC_MATRIX lists, separated by commas or spaces, or else only "", the default server.
func Versions() []string {
	if listed := strings.Fields(strings.ReplaceAll(os.Getenv("BINSYNC_MATRIX"), ",", " ")); len(listed) > 0 {
		return listed
	}
	return []string{""}
}

// EachVersion runs test as a subtest on the shared server of each of Versions, with GTIDs on.
func EachVersion(t *testing.T, test func(*testing.T, *localdb.Server)) {
	t.Helper()
	for _, version := range Versions() {
		t.Run(Binary(t, version).Version, func(t *testing.T) { test(t, SharedVersion(t, version, true)) })
	}
}
