package rig

import (
	"os"
	"path/filepath"
)

// StartUntilChunk starts the daemon with one chunk a round, and holds it between reading and writing its nth.
func (j *Job) StartUntilChunk(n int) (*Process, Hold) {
	j.t.Helper()
	j.Tuning["copy_workers"], j.Tuning["round"] = "1", "1ns"
	read := j.Hold("chunk-read")
	daemon := j.Launch()
	for read.Reached(); n > 1; n-- {
		read = read.Advance("chunk-written").Advance("chunk-read")
	}
	return daemon, read
}

// StatePath is the checkpoint file.
func (j *Job) StatePath() string { return filepath.Join(j.StateDir(), j.Name+".db") }

// BackUpState reads the checkpoint file of a stopped job. The function that it returns puts that copy back.
func (j *Job) BackUpState() (restore func()) {
	j.t.Helper()
	content, err := os.ReadFile(j.StatePath())
	check(j.t, err)
	return func() {
		j.t.Helper()
		check(j.t, os.MkdirAll(j.StateDir(), 0o700))
		check(j.t, os.WriteFile(j.StatePath(), content, 0o600))
	}
}

// Connections lists the ids of binsync's connections that match an SQL condition on the process list.
func (d *DB) Connections(condition string) []string {
	d.t.Helper()
	return d.Rows("SELECT id FROM information_schema.processlist WHERE user = '" + d.User + "' AND (" + condition + ")")
}

// KillConnections kills the Connections.
func (d *DB) KillConnections(condition string) {
	d.t.Helper()
	for _, id := range d.Connections(condition) {
		_, _ = d.Server.DB().ExecContext(d.t.Context(), "KILL "+id) // It may have ended meanwhile.
	}
}

// Restart restarts the database's private server.
func (d *DB) Restart() {
	d.t.Helper()
	check(d.t, d.Server.Restart())
}
