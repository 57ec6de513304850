//go:build !pausepoints

// Package pausepoint lets tests stop the daemon at a named step. Only a build with the tag
// "pausepoints" can stop.
package pausepoint

// At marks a step at which a test may stop the calling goroutine.
func At(string) {}
