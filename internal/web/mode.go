package web

import (
	"context"
	"net/http"
	"time"

	"github.com/binsync/binsync/pkg/status"
)

const (
	defaultWait = 30 * time.Second
	longestWait = 10 * time.Minute
)

// mode tells the application which side to use.
type mode struct {
	Mode  string `json:"mode"`
	Read  string `json:"read"`
	Write string `json:"write"`
}

var sides = map[string]string{
	status.ModeOld: "source", status.ModeReadOld: "source", status.ModeSwitching: "none", status.ModeReadNew: "targets", status.ModeNew: "targets",
}

// mode answers at once. Given since or wait, it holds the answer until the mode is another than since,
// which is the present one by default, or until wait is over.
func (o Options) mode(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	since, wait := query.Get("since"), defaultWait
	if query.Has("since") && since != "" && sides[since] == "" {
		http.Error(w, "since must be a mode, such as dual-write-read-old", http.StatusBadRequest)
		return
	}
	if query.Has("wait") {
		var err error
		if wait, err = time.ParseDuration(query.Get("wait")); err != nil || wait < 0 || wait > longestWait {
			http.Error(w, "wait must be a time of at most 10m, such as 30s", http.StatusBadRequest)
			return
		}
		if !query.Has("since") {
			since = o.Mode(r.Context(), "")
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	name := o.Mode(ctx, since)
	writeJSON(w, mode{name, sides[name], sides[name]})
}
