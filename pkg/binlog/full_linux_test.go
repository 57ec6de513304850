package binlog

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestFullDiskIsTransient(t *testing.T) {
	full := func() *os.File { return must(os.OpenFile("/dev/full", os.O_WRONLY, 0))(t) }
	w := bodyWriter{spool: spool{limit: 32}, file: full(), buffer: make([]byte, 30)}
	defer w.reset()
	p := packet{spool: spool{limit: 32}, overflow: full()}
	defer p.reset()
	_, packetErr := p.Write(make([]byte, 64))
	for _, err := range []error{w.add(&event{}), packetErr} {
		if wantTransient(t, new(Source).explainLog(err, Position{})); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
	}
}
