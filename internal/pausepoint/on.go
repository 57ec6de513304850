//go:build pausepoints

package pausepoint

import (
	"os"
	"path/filepath"
	"time"
)

var dir = os.Getenv("BINSYNC_PAUSE_DIR")

// At blocks while the file dir/name exists, and announces that with the file dir/name.reached.
func At(name string) {
	if dir == "" {
		return
	}
	hold := filepath.Join(dir, name)
	for announced := false; exists(hold); time.Sleep(5 * time.Millisecond) {
		if !announced {
			announced = os.WriteFile(hold+".reached", nil, 0o600) == nil
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
