// Package pausepoint lets tests stop the daemon at a named step. Only a build with the tag
// "pausepoints" can stop.
package pausepoint
