package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Once runs `binsync run --once`, which must succeed.
func (j *Job) Once() *Process {
	j.t.Helper()
	return j.Must("run", "--once")
}

// Launch starts the daemon and does not wait, for a test that holds it at a pause point of its start.
func (j *Job) Launch() *Process {
	j.t.Helper()
	j.daemon = j.Spawn("run")
	return j.daemon
}

// Start starts the daemon and waits until it answers.
func (j *Job) Start() *Process {
	j.t.Helper()
	daemon := j.Launch()
	if !j.Up() {
		j.t.Fatalf("the daemon did not stay up: %s", daemon)
	}
	return daemon
}

// Up waits until the latest daemon answers or exits, and reports which.
func (j *Job) Up() bool {
	j.t.Helper()
	Eventually(j.t, "the daemon to answer", func() bool {
		code, _ := j.Get("/healthz")
		return code != 0 || !j.daemon.Running()
	})
	return j.daemon.Running()
}

// Wait runs `binsync wait`, which must succeed.
func (j *Job) Wait() {
	j.t.Helper()
	j.Must("wait")
}

// Halts requires that the daemon halts before it has caught up, with each of texts in its message.
func (j *Job) Halts(texts ...string) {
	j.t.Helper()
	j.Spawn("wait").Expect(3, texts...)
}

var client = http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

// Get fetches a path from the daemon's listen address. The code is 0 if nothing answers.
func (j *Job) Get(path string) (code int, body string) {
	j.t.Helper()
	request, err := http.NewRequestWithContext(j.t.Context(), http.MethodGet, "http://"+j.Listen+path, nil)
	check(j.t, err)
	response, err := client.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	j.noPassword(path, string(content))
	return response.StatusCode, string(content)
}

// Status is the part of the status document that tests look at.
type Status struct {
	Running   bool
	Phase     string
	Mode      string
	Paused    bool
	Halt      *struct{ Cause, Remedy string }
	LastError string `json:"last_error"`
	Retries   int64
	Sources   []struct {
		Position   string
		LagSeconds *float64 `json:"lag_seconds"`
		Connected  bool
	}
	Tables []struct {
		Name, State string
		RowsCopied  int64 `json:"rows_copied"`
		Orphans     int64
	}
}

// Status asks the daemon, or `binsync status` if none answers.
func (j *Job) Status() (status Status) {
	j.t.Helper()
	if code, body := j.Get("/v1/status"); code == http.StatusOK {
		check(j.t, json.Unmarshal([]byte(body), &status))
	} else {
		j.Run("status", "--json").JSON(&status)
	}
	return status
}

// Until waits for a status.
func (j *Job) Until(what string, done func(Status) bool) {
	j.t.Helper()
	Eventually(j.t, what, func() bool { return done(j.Status()) })
}

// Hold is a pause point at which the program stops, each time it gets there, until Release.
type Hold struct {
	job  *Job
	path string
}

// Hold arms a pause point, before or after the program starts.
func (j *Job) Hold(point string) Hold {
	j.t.Helper()
	h := Hold{j, filepath.Join(j.pauseDir(), point)}
	check(j.t, os.RemoveAll(h.path+".reached"))
	check(j.t, os.WriteFile(h.path, nil, 0o600))
	return h
}

// IsReached reports whether the program has stopped at the point.
func (h Hold) IsReached() bool {
	_, err := os.Stat(h.path + ".reached")
	return err == nil
}

// Reached waits until the program has stopped at the point.
func (h Hold) Reached() Hold {
	h.job.t.Helper()
	Eventually(h.job.t, "the pause point "+filepath.Base(h.path), h.IsReached)
	return h
}

// Release lets the program go on.
func (h Hold) Release() {
	h.job.t.Helper()
	check(h.job.t, os.RemoveAll(h.path))
}

// Crash kills the latest daemon once it has stopped at the point, and disarms the point.
func (h Hold) Crash() {
	h.job.t.Helper()
	h.Reached()
	h.job.daemon.Kill()
	h.Release()
}

// Advance lets the program go on as far as another point, and waits for it there.
func (h Hold) Advance(point string) Hold {
	h.job.t.Helper()
	next := h.job.Hold(point)
	h.Release()
	return next.Reached()
}

func (j *Job) pauseDir() string { return filepath.Join(j.Dir, "pause") }
