// Package progress shows a running job to people: rates, estimates, bars and log lines.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Screen is a writer that can keep a block of text, redrawn in place, below everything written to it.
type Screen struct {
	mu    sync.Mutex
	out   io.Writer
	block []string
}

// NewScreen wraps out, which need not be a terminal.
func NewScreen(out io.Writer) *Screen { return &Screen{out: out} }

// Size returns the terminal's size, and false if the output is not one that can redraw.
func (s *Screen) Size() (width, height int, ok bool) {
	file, ok := s.out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	return width, height, err == nil && height > 0
}

// Terminal reports whether Show has any effect.
func (s *Screen) Terminal() bool {
	_, _, ok := s.Size()
	return ok
}

// Show replaces the block, cut to the terminal's height. An empty text removes it.
func (s *Screen) Show(text string) {
	_, height, ok := s.Size()
	if !ok {
		return
	}
	var lines []string
	for line := range strings.Lines(text) {
		if len(lines) < height-1 {
			lines = append(lines, strings.TrimSuffix(line, "\n")+"\n")
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	erase := s.erase()
	s.block = lines
	fmt.Fprint(s.out, erase+s.draw())
}

func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := fmt.Fprintf(s.out, "%s%s%s", s.erase(), p, s.draw()); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Screen) erase() string {
	if len(s.block) == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", len(s.block))
}

// draw turns wrapping off meanwhile, so that each line takes one row and erase finds the top.
func (s *Screen) draw() string {
	if len(s.block) == 0 {
		return ""
	}
	return "\x1b[?7l" + strings.Join(s.block, "") + "\x1b[?7h"
}
