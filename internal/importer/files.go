package importer

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/binsync/binsync/pkg/fault"
)

const largestFile = 32 << 20

// readFile decodes a file by its byte order mark, or else as the given encoding.
func readFile(path string, otherwise encoding.Encoding) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Config(err.Error(), "name a file that can be read")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(otherwise.NewDecoder())), largestFile+1))
	if err != nil {
		return nil, fault.Config(err.Error(), "name a file that can be read")
	}
	if len(text) > largestFile {
		return nil, fault.Config(path+" is larger than 32 MiB", "name the middleware's configuration file")
	}
	return text, nil
}

// findEncoding leaves UTF-8 undecoded, so that bytes that do not fit it are seen and not replaced.
func findEncoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fault.Config(fmt.Sprintf("there is no encoding %q", name), "name one such as utf-8 or gbk")
	}
	if found == unicode.UTF8 {
		return encoding.Nop, nil
	}
	return found, nil
}

// readXML never reads a DTD, and knows only XML's own entities.
func readXML[T any](path string) (document T, err error) {
	text, err := readFile(path, encoding.Nop)
	if err != nil {
		return document, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(name), "utf-16") {
			return input, nil // its byte order mark has decoded it
		}
		declared, err := findEncoding(name)
		if err != nil {
			return nil, err
		}
		return declared.NewDecoder().Reader(input), nil
	}
	if err := decoder.Decode(&document); err != nil {
		line, _ := decoder.InputPos()
		return document, fault.Config(fmt.Sprintf("%s:%d: this is not XML that binsync can read", path, line),
			"close every element, write & as &amp;, write entities out, and declare the encoding on the first line")
	}
	return document, nil
}

// readLines returns the lines of a map file that are neither blank nor comments.
func readLines(path string, otherwise encoding.Encoding) ([]string, error) {
	text, err := readFile(path, otherwise)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || strings.HasPrefix(line, "//") {
			continue
		}
		if !utf8.ValidString(line) {
			return nil, fmt.Errorf("%s is not UTF-8, so name its encoding with --encoding", path)
		}
		lines = append(lines, line)
	}
	return lines, nil
}
