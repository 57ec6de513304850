package values

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binsync/binsync/pkg/snapshot"
)

// BenchmarkChunk reads and writes a chunk of sysbench rows. The CPU time is this process's alone.
func BenchmarkChunk(b *testing.B) {
	const count = 50_000
	d := newDatabase(b, "")
	def := d.create(b, "t", "id INT AUTO_INCREMENT PRIMARY KEY, k INT, c CHAR(120), pad CHAR(60)")
	rows := numbered(count, "499284", strings.Repeat("68487932199-", 10)[:119], strings.Repeat("22195207048-", 5)[:59])
	measure := func(name string, prepare string, work func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			before := cpuTime(b)
			for b.Loop() {
				b.StopTimer()
				d.exec(b, prepare)
				b.StartTimer()
				work(b)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()/float64(b.N)*1e6/count, "cpu-s/Mrow")
		})
	}
	for _, load := range []bool{true, false} {
		measure(fmt.Sprint("write/load=", load), "TRUNCATE t", func(b *testing.B) { must(b, d.replace(b, def.Name, def, rows, load)) })
	}
	var into snapshot.Rows
	measure("read", "DO 0", func(b *testing.B) {
		must(b, d.reader.Read(b.Context(), snapshot.Query{Table: def.Name, Def: def, Limit: count}, &into))
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
