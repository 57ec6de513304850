// Package localdb runs throwaway MySQL and MariaDB servers on loopback, for the demo and the tests.
package localdb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	// MariaDB is the Version of every MariaDB server.
	MariaDB = "mariadb"

	preferredVersion = "8.4"
)

// Binary is a server program.
type Binary struct {
	Path    string
	Version string // "5.7", "8.0", "8.4", "9.6", ... or MariaDB
	Release string // such as "8.4.2"

	env []string // for a program whose libraries are outside the system's directories
}

func (b Binary) String() string {
	if b.Version == MariaDB {
		return "MariaDB " + b.Release
	}
	return "MySQL " + b.Release
}

// Find returns a server of the given version, and installs one in the user's cache if there is none.
// For "" it returns what BINSYNC_MYSQLD names (a program or a version), or else any server.
func Find(ctx context.Context, version string) (Binary, error) {
	version = cmp.Or(version, os.Getenv("BINSYNC_MYSQLD"))
	if _, known := condaPackages[version]; !known && version != "" && version != MariaDB {
		return probe(ctx, Binary{Path: version})
	}
	cache, unlock, err := lockCache("install-" + cmp.Or(version, preferredVersion))
	if err != nil {
		return Binary{}, err
	}
	defer unlock()

	for _, candidate := range candidates(cache, version) {
		if found, err := probe(ctx, candidate); err == nil && (version == "" || found.Version == version) {
			return found, nil
		}
	}
	installed, err := install(ctx, cache, version)
	if err != nil {
		return Binary{}, fmt.Errorf("no server found: install MySQL or MariaDB, or name a mysqld in BINSYNC_MYSQLD: %w", err)
	}
	return probe(ctx, installed)
}

func candidates(cache, version string) []Binary {
	return []Binary{
		condaBinary(cache, cmp.Or(version, preferredVersion)),
		{Path: "mysqld"},
		{Path: "mariadbd"},
		{Path: "/usr/sbin/mysqld"}, // sbin is not on an ordinary user's PATH
		{Path: "/usr/sbin/mariadbd"},
		debianBinary(cache),
	}
}

var versionLine = regexp.MustCompile(`Ver ((\d+\.\d+)\.\d+)`)

// probe fills in b by running it.
func probe(ctx context.Context, b Binary) (Binary, error) {
	path, err := exec.LookPath(b.Path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		b.Path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Binary{}, fmt.Errorf("find the server program: %w", err)
	}
	out, err := output(b.command(ctx, b.Path, "--no-defaults", "--version"))
	if err != nil {
		return Binary{}, err
	}
	match := versionLine.FindStringSubmatch(out)
	if match == nil {
		return Binary{}, fmt.Errorf("%s is not a MySQL or MariaDB server: its version is %q", b.Path, strings.TrimSpace(out))
	}
	b.Release, b.Version = match[1], match[2]
	if strings.Contains(out, "MariaDB") {
		b.Version = MariaDB
	}
	return b, nil
}

// baseDir holds the server's bin, lib and share directories.
func (b Binary) baseDir() string { return filepath.Dir(filepath.Dir(b.Path)) }

// command runs one of the server's programs.
func (b Binary) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), b.env...)
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), nil
}
