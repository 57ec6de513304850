package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// newDataDir fills dir from a cached template, because initialising takes seconds and copying does not.
func newDataDir(ctx context.Context, b Binary, dir string) error {
	template, err := dataTemplate(ctx, b)
	if err != nil {
		return fmt.Errorf("initialise %s: %w", b, err)
	}
	if err := os.CopyFS(dir, os.DirFS(template)); err != nil {
		return fmt.Errorf("copy the data directory: %w", err)
	}
	return nil
}

func dataTemplate(ctx context.Context, b Binary) (string, error) {
	name := "data-" + b.Release
	cache, unlock, err := lockCache(name)
	if err != nil {
		return "", err
	}
	defer unlock()
	template := filepath.Join(cache, name)
	if _, err := os.Stat(template); err == nil {
		return template, nil
	}

	partial := template + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return "", err
	}
	program, args := b.Path, append(baseFlags(b, partial), "--initialize-insecure", "--skip-log-bin")
	if b.Version == MariaDB {
		program = filepath.Join(b.baseDir(), "bin", "mariadb-install-db")
		args = append(baseFlags(b, partial), "--force", "--skip-test-db", "--skip-name-resolve")
	}
	if _, err := output(b.command(ctx, program, args...)); err != nil {
		return "", err
	}
	// Without auto.cnf each copy picks its own server_uuid. The others are rebuilt at start.
	for _, pattern := range []string{"auto.cnf", "ibtmp1", "*.dblwr", "#innodb_redo/*_tmp"} {
		matches, _ := filepath.Glob(filepath.Join(partial, pattern))
		for _, match := range matches {
			if err := os.Remove(match); err != nil {
				return "", err
			}
		}
	}
	return template, os.Rename(partial, template)
}
