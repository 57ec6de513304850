package sharding

import (
	"hash/crc32"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/binsync/binsync/pkg/valuetext"
)

func mod(s *setup) Func {
	if valuetext.ClassOf(s.column) == valuetext.Time || s.column.Scale > 0 {
		s.fail("mod needs integer keys, and %s is %s: hash takes any key", s.column.Name, s.column.Type)
	}
	n := s.choices.Len()
	return func(key []byte) (int, error) {
		r, err := remainder(key, n)
		return floorMod(r, n), err
	}
}

// remainder divides an integer of any size. The result has the sign of the key.
func remainder(key []byte, n int) (int, error) {
	negative, digits := valuetext.CutSign(key)
	if len(digits) == 0 {
		return 0, errNotInteger
	}
	r := 0
	for _, d := range digits {
		if d < '0' || d > '9' {
			return 0, errNotInteger
		}
		if r = r*10 + int(d-'0'); r >= 1<<58 {
			r %= n
		}
	}
	if negative {
		return -(r % n), nil
	}
	return r % n, nil
}

func floorMod(k, n int) int {
	if k %= n; k < 0 {
		return k + n
	}
	return k
}

func floorDiv(k, n int) int { return (k - floorMod(k, n)) / n }

// hash is CRC32(key) % n, which SQL and every language can compute too.
func hash(s *setup) Func {
	n := s.choices.Len()
	return func(key []byte) (int, error) { return int(crc32.ChecksumIEEE(key)) % n, nil }
}

func consistentHash(s *setup) Func {
	n := s.choices.Len()
	return func(key []byte) (int, error) { return jump(xxhash.Sum64(key), n), nil }
}

// jump is Lamping and Veach's consistent hash: one more bucket moves keys only into that bucket.
func jump(key uint64, buckets int) int {
	bucket := 0
	for next := 0; next < buckets; {
		bucket = next
		key = key*2862933555777941757 + 1
		next = int(float64(bucket+1) * (float64(1<<31) / float64(key>>33+1)))
	}
	return bucket
}

// span is a run of keys from low, which is nil if open.
type span struct {
	low, high []byte
	position  int
}

// literal checks a key from the config against the column.
func (s *setup) literal(setting, text string) []byte {
	if err := valuetext.ClassOf(s.column).Check([]byte(text)); err != nil {
		s.fail("%s: %v, and column %s is %s", setting, err, s.column.Name, s.column.Type)
	}
	return []byte(text)
}

// byLow orders spans and keys, with an open bound first.
func byLow(class valuetext.Class) func(span, []byte) int {
	return func(a span, key []byte) int {
		switch {
		case a.low == nil:
			return -1
		case key == nil:
			return 1
		}
		return class.Compare(a.low, key)
	}
}

func ranges(s *setup) Func {
	class := valuetext.ClassOf(s.column)
	spans := make([]span, len(s.Ranges))
	for i, r := range s.Ranges {
		spans[i].position = s.choice("ranges", r.Target)
		if r.From != "" {
			spans[i].low = s.literal("ranges", r.From)
		}
		if r.Below != "" {
			spans[i].high = s.literal("ranges", r.Below)
		}
		if r.From != "" && r.Below != "" && class.Compare(spans[i].low, spans[i].high) >= 0 {
			s.fail("the range from %s below %s is empty", r.From, r.Below)
		}
	}
	order := s.sortSpans("ranges", spans)
	for i := 1; i < len(spans); i++ {
		if end := spans[i-1].high; end == nil || order(spans[i], end) < 0 {
			s.fail("the range from %q below %q overlaps the one before it", spans[i].low, spans[i].high)
		}
	}
	return func(key []byte) (int, error) {
		i, found := slices.BinarySearchFunc(spans, key, order)
		if !found {
			i--
		}
		if i < 0 || spans[i].high != nil && class.Compare(key, spans[i].high) >= 0 {
			return 0, errUncovered
		}
		return spans[i].position, nil
	}
}

func mapping(s *setup) Func {
	var points []span
	for _, m := range s.Map {
		position := s.choice("map", m.Target)
		for _, value := range m.Values {
			points = append(points, span{low: s.literal("map", value), position: position})
		}
	}
	order := s.sortSpans("map", points)
	for i := 1; i < len(points); i++ {
		if order(points[i-1], points[i].low) == 0 {
			s.fail("map lists %q twice", points[i].low)
		}
	}
	return func(key []byte) (int, error) {
		i, found := slices.BinarySearchFunc(points, key, order)
		if !found {
			return 0, errUncovered
		}
		return points[i].position, nil
	}
}

func (s *setup) sortSpans(setting string, spans []span) func(span, []byte) int {
	if len(spans) == 0 {
		s.fail("function %s needs at least one key under %s", s.Function, setting)
	}
	order := byLow(valuetext.ClassOf(s.column))
	slices.SortFunc(spans, func(a, b span) int { return order(a, b.low) })
	return order
}
