package web

import "net/http"

// mode tells the application which side to use.
type mode struct {
	Mode  string `json:"mode"`
	Read  string `json:"read"`
	Write string `json:"write"`
}

var sides = map[string]string{
	"old": "source", "dual-write-read-old": "source", "switching": "none", "dual-write-read-new": "targets", "new": "targets",
}

func (o Options) mode(w http.ResponseWriter, _ *http.Request) {
	name := o.Status().Mode
	writeJSON(w, mode{name, sides[name], sides[name]})
}
