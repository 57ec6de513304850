package config

import (
	"errors"
	"path/filepath"
	"time"
)

// Verify is how the daemon reconciles by itself.
type Verify struct {
	// Interval is the time between rechecks of what has changed. Zero turns reconciling off.
	Interval time.Duration `mapstructure:"interval"`
	// RowsPerSecond paces the scans of whole tables. Zero turns them off.
	RowsPerSecond int  `mapstructure:"rows_per_second"`
	Repair        bool `mapstructure:"repair"`
}

func (v Verify) validate() error {
	return errors.Join(
		require(v.Interval >= 0, "verify.interval", "a time above zero, or 0 for no rechecks"),
		require(v.RowsPerSecond >= 0, "verify.rows_per_second", "a rate above zero, or 0 for no background scan"),
	)
}

// DifferencesPath lists the rows that the last verify found to differ.
func (c *Config) DifferencesPath() string {
	return filepath.Join(c.StateDir, c.Name+".differences.jsonl")
}
