// Package simulation runs the real router, window, refresh and engine code against servers made of
// maps. A seed decides the workload, when commits become visible, the order of writes and the
// crashes. It consists of tests only.
package simulation
