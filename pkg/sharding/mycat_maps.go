package sharding

import (
	"cmp"
	"hash/crc32"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// entries yields both sides of each `key=value` among the lines of a map file.
func (s *setup) entries() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, line := range s.Lines {
			line = strings.TrimSpace(line)
			key, value, ok := strings.Cut(line, "=")
			if ok && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") && !yield(strings.TrimSpace(key), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

func (s *setup) lineNumber(text string) int {
	n, err := parseInteger([]byte(strings.TrimSpace(text)), 32)
	if err != nil {
		s.fail("lines: %q is not an integer, and a comment needs a line of its own", text)
	}
	return n
}

// orDefaultNode gives the result for a key that the map lacks.
func orDefaultNode(node int) (int, error) {
	if node < 0 {
		return 0, errUncovered
	}
	return node, nil
}

var boundPattern = regexp.MustCompile(`(?i)^(\d+)(?:([km])(\d*))?$`)

// bound reads 15, 2K or 200M1. In Mycat an M is ten thousand.
func (s *setup) bound(text string) int {
	parts := boundPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts != nil {
		unit := map[string]int{"": 1, "k": 1000, "m": 10000}[strings.ToLower(parts[2])]
		n, err := strconv.Atoi(parts[1])
		extra, extraErr := strconv.Atoi(cmp.Or(parts[3], "0"))
		if err == nil && extraErr == nil && n <= (math.MaxInt64-extra)/unit {
			return n*unit + extra
		}
	}
	s.fail("lines: %q is not a bound such as 1000, 2K or 500M", text)
	return 0
}

type rangeLine struct{ low, high, value int }

func (s *setup) rangeLines() []rangeLine {
	var lines []rangeLine
	for bounds, value := range s.entries() {
		low, high, _ := strings.Cut(bounds, "-")
		lines = append(lines, rangeLine{s.bound(low), s.bound(high), s.lineNumber(value)})
	}
	if len(lines) == 0 {
		s.fail("function %s needs lines such as 0-500M=0", s.Function)
	}
	return lines
}

func mycatAutoLong(s *setup) Func {
	lines, otherwise := s.rangeLines(), s.integer("defaultNode", -1)
	return onLong(func(k int) (int, error) {
		for _, line := range lines {
			if line.low <= k && k <= line.high {
				return line.value, nil
			}
		}
		return orDefaultNode(otherwise)
	})
}

func mycatRangeMod(s *setup) Func {
	lines, otherwise := s.rangeLines(), s.integer("defaultNode", -1)
	for _, line := range lines {
		if line.value < 1 {
			s.fail("lines: the group of %d-%d has no node", line.low, line.high)
		}
	}
	return onLong(func(k int) (int, error) {
		first := 0
		for _, line := range lines {
			if line.low <= k && k <= line.high {
				return first + k%line.value, nil
			}
			first += line.value
		}
		return orDefaultNode(otherwise)
	})
}

func mycatFileMap(s *setup) Func {
	numeric, otherwise := s.integer("type", 0) == 0, s.integer("defaultNode", -1)
	byNumber, byText := map[int]int{}, map[string]int{}
	for key, value := range s.entries() {
		node, err := parseInteger([]byte(value), 32)
		if err != nil {
			continue // as Mycat does
		}
		if !numeric {
			byText[key] = node
		} else if k, err := parseInteger([]byte(key), 32); err == nil {
			byNumber[k] = node
		}
	}
	if node, ok := byText["DEFAULT_NODE"]; ok && otherwise < 0 {
		otherwise = node
	}
	delete(byText, "DEFAULT_NODE")
	if len(byNumber)+len(byText) == 0 && otherwise < 0 {
		s.fail("function %s needs lines such as 10000=0, and the property type: 1 for keys that are not integers", s.Function)
	}
	return func(key []byte) (int, error) {
		node, found := byText[string(key)]
		if numeric {
			k, err := parseInteger(key, 32)
			if err != nil {
				return 0, err
			}
			node, found = byNumber[k]
		}
		if !found {
			return orDefaultNode(otherwise)
		}
		return node, nil
	}
}

const crcSlots = 102400

func crcSlot(key []byte) (int, error) { return int(crc32.ChecksumIEEE(key) % crcSlots), nil }

func mycatCRC32(s *setup) Func {
	n := s.count("count")
	nodes := make([]int32, crcSlots)
	if len(s.Lines) == 0 {
		for slot := range nodes {
			nodes[slot] = int32(min(slot/max(crcSlots/n, 1), n-1))
		}
	}
	for key, runs := range s.entries() {
		node := int32(s.lineNumber(key))
		for run := range strings.FieldsFuncSeq(runs, func(r rune) bool { return r == ',' }) {
			first, last, _ := strings.Cut(run, "-")
			low, high := s.lineNumber(first), s.lineNumber(cmp.Or(last, first))
			if high >= crcSlots {
				s.fail("lines: %s is not within the slots 0-%d", run, crcSlots-1)
				return nil
			}
			for slot := low; slot <= high; slot++ {
				nodes[slot] = node
			}
		}
	}
	return func(key []byte) (int, error) {
		slot, err := crcSlot(key)
		return int(nodes[slot]), err
	}
}
