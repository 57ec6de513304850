// Package web is the daemon's read-only HTTP interface.
package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/binsync/binsync/internal/metrics"
	"github.com/binsync/binsync/internal/progress"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/status"
)

// Options is what the handlers read.
type Options struct {
	Config *config.Config
	Status func() status.Report
	// Mode returns the mode as soon as it is another than known, or when ctx ends.
	Mode    func(ctx context.Context, known string) string
	Meter   *progress.Meter
	Version string
}

// Handler serves the listen address. Nothing on it changes the job.
func Handler(o Options) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(o.Status, o.Version))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", o.ready)
	mux.HandleFunc("GET /v1/status", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, o.Status()) })
	mux.HandleFunc("GET /v1/history", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, o.Meter.History()) })
	mux.Handle("GET /v1/shards", &shards{cfg: o.Config})
	mux.HandleFunc("GET /v1/mode", o.mode)
	servePage(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (o Options) ready(w http.ResponseWriter, _ *http.Request) {
	switch r := o.Status(); {
	case !r.Running:
		http.Error(w, "starting", http.StatusServiceUnavailable)
	case r.Halt != nil:
		http.Error(w, "halted", http.StatusServiceUnavailable)
	case r.LastError != "":
		http.Error(w, "retrying", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}
