// Command bench times binsync beside the target server's own floor and beside its peers, on servers
// that it starts itself. docs/performance.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

var (
	binsyncPath    = flag.String("binsync", "bin/binsync", "the binsync program")
	spiritPath     = flag.String("spirit", "", "a Spirit program to compare with")
	ghostferryPath = flag.String("ghostferry", "", "a Ghostferry copydb program to compare with")
	withReplica    = flag.Bool("replica", true, "compare with MySQL's own replica")
	tuning         = flag.String("tuning", "", "binsync's tuning section, such as '{lanes: 2}'")
	runs           = flag.Int("runs", 3, "runs behind each median")
	slowRuns       = flag.Int("slow-runs", 3, "runs of Ghostferry and the replica, if fewer")
	tableRows      = flag.Int("rows", 1_000_000, "rows in each of the two baseline tables")
	transactions   = flag.Int("transactions", 100_000, "transactions in a backlog")
	only           = flag.String("only", "copy,catchup,latency,pause", "sections to run; there are also shapes and tenfold")
	onlyShapes     = flag.String("shapes", "", "the shapes to run, if not all")
)

type section struct {
	name string
	run  func(*lab)
}

var sections = []section{
	{"copy", benchCopy},
	{"catchup", benchCatchUp},
	{"latency", benchLatency},
	{"pause", benchPause},
	{"shapes", benchShapes},
	{"tenfold", benchTenfold},
}

func main() {
	log.SetFlags(log.Ltime)
	flag.Parse()
	wanted := strings.Split(*only, ",")
	for _, name := range wanted {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			log.Fatalf("there is no section %q", name)
		}
	}
	l := newLab(context.Background())
	fmt.Fprintf(os.Stdout, "%s, medians of %d\n", l.target.Binary, *runs)
	for _, s := range sections {
		if slices.Contains(wanted, s.name) {
			s.run(l)
		}
	}
	l.close()
}

// check ends the benchmark, whose servers and programs end with it.
func check(err error) {
	if err != nil {
		_ = log.Output(2, err.Error())
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
