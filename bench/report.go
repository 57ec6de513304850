package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// results holds the runs of each contender at one kind of work.
type results struct {
	title string
	names []string
	runs  map[string][]measure
}

func (r *results) add(name string, m measure) {
	if r.runs == nil {
		r.runs = map[string][]measure{}
	}
	if r.runs[name] == nil {
		r.names = append(r.names, name)
	}
	r.runs[name] = append(r.runs[name], m)
	log.Printf("%s: %s: %.2f s, CPU %.2f s, %d MB", r.title, name, m.wall.Seconds(), m.cpu.Seconds(), m.peak/1e6)
}

func quantile(values []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

// median has the median times and the highest peak.
func (r *results) median(name string) (m measure) {
	var walls, cpus []time.Duration
	for _, run := range r.runs[name] {
		walls, cpus, m.peak = append(walls, run.wall), append(cpus, run.cpu), max(m.peak, run.peak)
	}
	m.wall, m.cpu = quantile(walls, 0.5), quantile(cpus, 0.5)
	return m
}

// print writes a table in which each time is also a multiple of the reference's.
func (r *results) print(reference string) {
	fmt.Fprintf(os.Stdout, "\n| %s | Wall s | × %s | Tool CPU s | Tool peak MB |\n|---|---|---|---|---|\n", r.title, reference)
	for _, name := range r.names {
		m, own := r.median(name), " | "
		if m.cpu > 0 {
			own = fmt.Sprintf("%.2f | %d", m.cpu.Seconds(), m.peak/1e6)
		}
		fmt.Fprintf(os.Stdout, "| %s | %.2f | %.2f | %s |\n", name, m.wall.Seconds(), float64(m.wall)/float64(r.median(reference).wall), own)
	}
}
