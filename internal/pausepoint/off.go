//go:build !pausepoints

package pausepoint

// At marks a step at which a test may stop the calling goroutine.
func At(string) {}
