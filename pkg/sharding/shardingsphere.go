package sharding

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
)

// numbered adapts a function whose result is the number that ends a name, not a position.
func numbered(build func(*setup) Func) func(*setup) Func {
	return func(s *setup) Func {
		positions := map[int]int{}
		for i, name := range s.choices.names {
			n, err := strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
			if _, taken := positions[n]; err != nil || taken {
				s.fail("function %s picks the name that ends in its result, so each of %s needs a number of its own", s.Function, s.choices)
				break
			}
			positions[n] = i
		}
		f, choices := build(s), s.choices
		return func(key []byte) (int, error) {
			n, err := f(key)
			i, ok := positions[n]
			if err == nil && !ok {
				err = fmt.Errorf("the function gives %d, which ends none of %s", n, choices)
			}
			return i, err
		}
	}
}

func sphereMod(s *setup) Func {
	n, class := s.positive("sharding-count", s.choices.Len()), s.plainKeyType()
	front, back := s.integer("start-offset", 0), s.integer("stop-offset", 0)
	if min(front, back) < 0 || max(front, back) > math.MaxInt32 {
		s.fail("start-offset and stop-offset count characters, from 0")
	}
	s.results = n
	s.flag("zero-padding") // the names show the padding
	return func(key []byte) (int, error) {
		if front+back > 0 {
			units := appendUnits(make([]uint16, 0, usualKeyLength), key)
			key = []byte(string(utf16.Decode(units[min(front, len(units)):max(len(units)-back, min(front, len(units)))])))
		} else if class != javaString {
			k, err := parseInteger(key, 64)
			if err != nil {
				var v javaValue
				v, err = class.parse(key)
				k = v.long()
			}
			return floorMod(k, n), err
		}
		r, err := remainder(asciiDigits(key), n)
		return floorMod(r, n), err
	}
}

func sphereHashMod(s *setup) Func {
	n, class, normalizes := s.positive("sharding-count", s.choices.Len()), s.plainKeyType(), s.flag("normalize-numeric-int-range")
	s.results = n
	return func(key []byte) (int, error) {
		if normalizes && class <= javaBigInteger {
			if k, err := parseInteger(key, 32); err == nil {
				return abs(k) % n, nil
			}
		}
		v, err := class.parse(key)
		return abs(v.hashCode()) % n, err
	}
}

func sphereVolumeRange(s *setup) Func {
	s.keyType()
	s.required("range-lower")
	s.required("range-upper")
	low, high, volume := s.integer("range-lower", 0), s.integer("range-upper", 0), uint(s.positive("sharding-volume", 0))
	if high < low || uint(high-low) < volume {
		s.fail("range-lower and range-upper must be at least sharding-volume apart")
	}
	last := int(2 + (uint(high-low)-1)/volume)
	s.results = last + 1
	return onLong(func(k int) (int, error) {
		switch {
		case k < low:
			return 0, nil
		case k < high:
			return int(1 + uint(k-low)/volume), nil
		}
		return last, nil
	})
}

func sphereBoundaryRange(s *setup) Func {
	s.keyType()
	var bounds []int
	for text := range strings.SplitSeq(s.required("sharding-ranges"), ",") {
		if bound, err := strconv.Atoi(strings.TrimSpace(text)); err == nil { // ShardingSphere drops the others too
			bounds = append(bounds, bound)
		}
	}
	if len(bounds) == 0 {
		s.fail("property sharding-ranges holds no integer")
	}
	slices.Sort(bounds)
	s.results = len(bounds) + 1
	return onLong(func(k int) (int, error) {
		return sort.Search(len(bounds), func(i int) bool { return bounds[i] > k }), nil
	})
}

// AutoTables returns how many tables ShardingSphere makes for an algorithm of its autoTables, or 0
// if the setting does not say.
func AutoTables(spec *config.Shard) int {
	d, err := find(spec.Function)
	if err != nil {
		return 0
	}
	s := newSetup(spec, &schema.Column{}, Choices{})
	if d.build(s); s.failed() {
		return 0
	}
	return s.results
}
