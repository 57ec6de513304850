package job

import (
	"context"
	"time"
)

// copyPoll is how soon a waiting client hears that the copy is done. It hears of a switch at once.
const copyPoll = 250 * time.Millisecond

// Mode returns the application's mode as soon as that is another than known, or when ctx ends.
func (j *Job) Mode(ctx context.Context, known string) string {
	for {
		j.mu.Lock()
		phase, changed := j.stage.Phase, j.changed
		j.mu.Unlock()
		mode := phases[phase].mode
		if phase == forward {
			mode = j.Status().Mode
		}
		if mode != known || ctx.Err() != nil {
			return mode
		}
		select {
		case <-changed:
		case <-time.After(copyPoll):
		case <-ctx.Done():
		}
	}
}
