package localdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

var condaPackages = map[string]string{
	"5.7": "mysql=5.7",
	"8.0": "mysql-server=8.0.33",
	"8.4": "mysql-server=8.4.2",
	"9.6": "mysql-server=9.6.0",
}

// lockCache returns the cache directory, with the named lock held against other processes.
func lockCache(name string) (dir string, unlock func(), err error) {
	if dir, err = os.UserCacheDir(); err != nil {
		return "", nil, fmt.Errorf("find the cache directory: %w", err)
	}
	dir = filepath.Join(dir, "binsync")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", nil, fmt.Errorf("create the cache directory: %w", err)
	}
	lock, err := os.Create(filepath.Join(dir, "."+name+".lock"))
	if err != nil {
		return "", nil, fmt.Errorf("lock the cache directory: %w", err)
	}
	unlock = func() { _ = lock.Close() }
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return "", nil, fmt.Errorf("lock the cache directory: %w", err)
	}
	return dir, unlock, nil
}

// install needs no root and starts no system service.
func install(ctx context.Context, cache, version string) (Binary, error) {
	var condaErr error
	if version != MariaDB {
		mysql := cmp.Or(version, preferredVersion)
		condaErr = installConda(ctx, cache, mysql)
		if condaErr == nil || version != "" {
			return condaBinary(cache, mysql), condaErr
		}
	}
	if err := installDebian(ctx, cache); err != nil {
		return Binary{}, errors.Join(condaErr, err)
	}
	return debianBinary(cache), nil
}

func prefix(cache, version string) string { return filepath.Join(cache, "mysql-"+version) }

func condaBinary(cache, version string) Binary {
	return Binary{Path: filepath.Join(prefix(cache, version), "bin", "mysqld")}
}

func installConda(ctx context.Context, cache, version string) error {
	for _, tool := range []string{"micromamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		dir := prefix(cache, version)
		slog.InfoContext(ctx, "installing MySQL from conda-forge", "version", version, "directory", dir)
		if err := os.RemoveAll(dir); err != nil {
			return fmt.Errorf("remove a broken installation: %w", err)
		}
		_, err := output(exec.CommandContext(ctx, tool, "create", "--quiet", "--yes", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", condaPackages[version]))
		return err
	}
	return errors.New("neither micromamba nor conda is on PATH")
}

func debianBinary(cache string) Binary {
	root := prefix(cache, MariaDB)
	libraries, _ := filepath.Glob(filepath.Join(root, "usr", "lib", "*-linux-gnu"))
	return Binary{
		Path: filepath.Join(root, "usr", "sbin", "mariadbd"),
		env:  []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")},
	}
}

// installDebian unpacks MariaDB and the packages it lacks, using package lists of its own.
func installDebian(ctx context.Context, cache string) error {
	root := prefix(cache, MariaDB)
	slog.InfoContext(ctx, "unpacking MariaDB from the system's package archive", "directory", root)
	work, err := os.MkdirTemp(cache, "apt-")
	if err != nil {
		return fmt.Errorf("create a download directory: %w", err)
	}
	defer os.RemoveAll(work)
	if err := errors.Join(os.Mkdir(filepath.Join(work, "partial"), 0o750), os.MkdirAll(filepath.Join(work, "lists", "partial"), 0o750)); err != nil {
		return fmt.Errorf("create a download directory: %w", err)
	}
	private := []string{"-qq", "-o", "Debug::NoLocking=1", "-o", "Dir::Cache=" + work,
		"-o", "Dir::Cache::Archives=" + work, "-o", "Dir::State::Lists=" + filepath.Join(work, "lists")}
	for _, args := range [][]string{
		{"update"},
		{"install", "--download-only", "--reinstall", "--no-install-recommends", "mariadb-server", "mariadb-server-core", "mariadb-client-core", "mariadb-client"},
	} {
		if _, err := output(exec.CommandContext(ctx, "apt-get", append(args, private...)...)); err != nil {
			return err
		}
	}
	packages, _ := filepath.Glob(filepath.Join(work, "*.deb"))
	unpacked := filepath.Join(work, "root")
	for _, deb := range packages {
		if _, err := output(exec.CommandContext(ctx, "dpkg-deb", "--extract", deb, unpacked)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(root), os.Rename(unpacked, root))
}
