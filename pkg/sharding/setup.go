package sharding

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
)

// setup is what a function is built from. It collects mistakes, so that builders read straight
// through; a Func built beside a mistake is never called.
type setup struct {
	*config.Shard
	column  *schema.Column
	choices Choices
	zone    *time.Location

	properties map[string]string // by lower-case name
	asked      []string
	problems   []error
	// results counts the numbers that a ShardingSphere algorithm can give.
	results int
}

func newSetup(spec *config.Shard, column *schema.Column, choices Choices) *setup {
	s := &setup{Shard: spec, column: column, choices: choices, zone: time.UTC, properties: map[string]string{}}
	for name, value := range spec.Properties {
		s.properties[strings.ToLower(name)] = value
	}
	if offset, err := time.Parse("-07:00", spec.TimeZone); err == nil {
		_, seconds := offset.Zone()
		s.zone = time.FixedZone(spec.TimeZone, seconds)
	} else if zone, err := time.LoadLocation(spec.TimeZone); err == nil && zone != time.Local {
		s.zone = zone
	} else {
		s.fail("time_zone %q is neither a zone such as Asia/Shanghai nor an offset such as +08:00", spec.TimeZone)
	}
	return s
}

func (s *setup) fail(format string, args ...any) {
	s.problems = append(s.problems, fmt.Errorf(format, args...))
}

func (s *setup) failed() bool { return len(s.problems) > 0 }

// allow refuses the settings of other functions, which would silently do nothing.
func (s *setup) allow(settings string) {
	given := map[string]bool{
		"ranges": len(s.Ranges) > 0, "map": len(s.Map) > 0, "start": s.Start != "", "every": s.Every != "",
		"cycle": s.Cycle, "version": s.Version != "", "key_type": s.KeyType != "", "lines": len(s.Lines) > 0,
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] && !slices.Contains(strings.Fields(settings), name) {
			s.fail("function %s takes no %s", s.Function, name)
		}
	}
}

// finish reports every mistake, or else the properties that nothing asked for.
func (s *setup) finish() error {
	if s.failed() {
		return errors.Join(s.problems...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.properties)) {
		if !slices.Contains(s.asked, name) {
			s.fail("function %s has no property %s", s.Function, name)
		}
	}
	return errors.Join(s.problems...)
}

// fallback returns the position of `default`, or -1.
func (s *setup) fallback() int {
	if s.Default == "" {
		return -1
	}
	return s.choice("default", s.Default)
}

func (s *setup) choice(setting, name string) int {
	i, err := s.choices.Find([]byte(name))
	if err != nil {
		s.fail("%s: %v", setting, err)
	}
	return i
}

func (s *setup) text(property, otherwise string) string {
	name := strings.ToLower(property)
	s.asked = append(s.asked, name)
	if value := strings.TrimSpace(s.properties[name]); value != "" {
		return value
	}
	return otherwise
}

func (s *setup) required(property string) string {
	value := s.text(property, "")
	if value == "" {
		s.fail("function %s needs the property %s", s.Function, property)
	}
	return value
}

func (s *setup) integer(property string, otherwise int) int {
	value := s.text(property, strconv.Itoa(otherwise))
	n, err := strconv.Atoi(value)
	if err != nil {
		s.fail("property %s is %q, not an integer", property, value)
		return otherwise
	}
	return n
}

func (s *setup) positive(property string, otherwise int) int {
	n := s.integer(property, otherwise)
	if n < 1 {
		s.fail("property %s must be 1 or more", property)
	}
	return max(n, 1)
}

func (s *setup) flag(property string) bool { return strings.EqualFold(s.text(property, ""), "true") }

// count reads a function's number of shards, which is all the choices by default.
func (s *setup) count(property string) int {
	n := s.positive(property, s.choices.Len())
	if n > s.choices.Len() {
		s.fail("property %s is %d, but there are only %d to choose from (%s)", property, n, s.choices.Len(), s.choices)
	}
	return min(n, s.choices.Len())
}
