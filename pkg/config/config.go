// Package config turns a job's YAML file into a validated struct.
package config

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Values of Config.DDL.
const (
	DDLFollow = "follow"
	DDLHalt   = "halt"
)

// Config is one job. Fields tagged `env` may hold ${VAR} at any depth.
type Config struct {
	Name     string   `mapstructure:"name" env:"true"`
	StateDir string   `mapstructure:"state_dir" env:"true"`
	Listen   string   `mapstructure:"listen" env:"true"`
	Sources  []Server `mapstructure:"sources" env:"true"`
	Targets  []Server `mapstructure:"targets" env:"true"`
	Tables   []Table  `mapstructure:"tables"`
	DDL      string   `mapstructure:"ddl"`
	Tuning   Tuning   `mapstructure:"tuning" env:"true"`
	Throttle Throttle `mapstructure:"throttle" env:"true"`
	Verify   Verify   `mapstructure:"verify" env:"true"`
	Cutover  Cutover  `mapstructure:"cutover"`

	dir string
}

// Tuning holds settings that change speed and memory, never the result.
type Tuning struct {
	Memory      int64 `mapstructure:"memory" unit:"bytes"`
	CopyWorkers int   `mapstructure:"copy_workers"`
	// Lanes is the number of writing connections per target server.
	Lanes int `mapstructure:"lanes"`
	// ChunkRows is the most rows that one chunk holds.
	ChunkRows int           `mapstructure:"chunk_rows"`
	Round     time.Duration `mapstructure:"round"`
	// Timeout is the silence after which a connection counts as dead.
	Timeout      time.Duration `mapstructure:"timeout"`
	DeferIndexes bool          `mapstructure:"defer_indexes"`
}

// Throttle limits bulk reads and writes. Zero turns a limit off.
type Throttle struct {
	RowsPerSecond  int           `mapstructure:"rows_per_second" json:"rows_per_second"`
	BytesPerSecond int64         `mapstructure:"bytes_per_second" json:"bytes_per_second" unit:"bytes"`
	ThreadsRunning int           `mapstructure:"threads_running" json:"threads_running"`
	HistoryLength  int           `mapstructure:"history_length" json:"history_length"`
	ReplicaLag     time.Duration `mapstructure:"replica_lag" json:"replica_lag_ns"`
}

func defaults() Config {
	return Config{
		StateDir: "state",
		DDL:      DDLFollow,
		Cutover:  defaultCutover(),
		Tuning: Tuning{
			Memory:       128 << 20,
			CopyWorkers:  4,
			Lanes:        4,
			ChunkRows:    50_000,
			Round:        time.Minute,
			Timeout:      time.Minute,
			DeferIndexes: true,
		},
		Throttle: Throttle{ThreadsRunning: 100, HistoryLength: 1_000_000, ReplicaLag: 10 * time.Second},
		Verify:   Verify{Interval: 5 * time.Minute, RowsPerSecond: 5000},
	}
}

// Path resolves a path from the config file: "~" is the home directory, and a
// relative path starts at the file's own directory.
func (c *Config) Path(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// The job's name is part of each path, so that jobs can share a state_dir.

// StatePath is the checkpoint file.
func (c *Config) StatePath() string { return filepath.Join(c.StateDir, c.Name+".db") }

// SpoolDir holds transactions that exceed the memory budget.
func (c *Config) SpoolDir() string { return filepath.Join(c.StateDir, c.Name+".spool") }

// SocketPath is the daemon's control socket.
func (c *Config) SocketPath() string { return filepath.Join(c.StateDir, c.Name+".sock") }
