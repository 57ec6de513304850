package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestExitCode(t *testing.T) {
	config, halt := Config("c", "r"), Halt("h", "r")
	for _, c := range []struct {
		err  error
		want int
	}{
		{nil, 0},
		{io.EOF, 1},
		{fmt.Errorf("reading: %w", halt), 3},
		{errors.Join(io.EOF, halt), 3},
		{errors.Join(halt, errors.Join(io.EOF, config)), 2},
		{Differs("d", "r"), 4},
	} {
		if got := ExitCode(c.err); got != c.want {
			t.Errorf("ExitCode(%v) = %d, want %d", c.err, got, c.want)
		}
	}
}
