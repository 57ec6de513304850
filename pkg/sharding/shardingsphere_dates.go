package sharding

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

func (s *setup) smartTime(property, text string, pattern datePattern) time.Time {
	if s.failed() {
		return time.Time{}
	}
	t, ok := pattern.parseSmart([]byte(text))
	if !ok {
		s.fail("property %s is %q, which does not fit the date pattern", property, text)
	}
	return t
}

func sphereAutoInterval(s *setup) Func {
	pattern, class := splitPattern("yyyy-MM-dd HH:mm:ss"), s.keyType()
	lower := s.smartTime("datetime-lower", s.required("datetime-lower"), pattern).Unix()
	upper := s.smartTime("datetime-upper", s.required("datetime-upper"), pattern).Unix()
	seconds := s.positive("sharding-seconds", 0)
	last := int(upper-lower)/seconds + 1
	s.results = last + 1
	return func(key []byte) (int, error) {
		if class != javaString && class != javaTimestamp {
			return 0, errKeyType
		}
		t, ok := pattern.parseSmart(key[:min(len(key), len(time.DateTime))])
		if !ok {
			return 0, errNotDate
		}
		// ShardingSphere prints the quotient with two decimals and reads it back.
		printed := strconv.AppendFloat(make([]byte, 0, 32), float64(t.Unix()-lower)/float64(seconds), 'f', 2, 64)
		rounded, err := strconv.ParseFloat(string(printed), 64)
		return min(max(int(math.Ceil(rounded)), 0), last), err
	}
}

// intervalKeys reads keys as INTERVAL does.
type intervalKeys struct {
	class javaType
	// cuts holds the pattern cut to each length, and nil where too little of it is left.
	cuts []datePattern
}

func newIntervalKeys(text string, class javaType) intervalKeys {
	whole := splitPattern(text)
	k := intervalKeys{class, make([]datePattern, len(text)+1)}
	for n := range k.cuts {
		if cut := splitPattern(text[:n]); cut.has('M') && cut.has('d') == whole.has('d') && cut.has('H') == whole.has('H') {
			k.cuts[n] = cut
		}
	}
	return k
}

func (k intervalKeys) parse(key []byte) (time.Time, bool) {
	whole := k.cuts[len(k.cuts)-1]
	if k.class > javaString {
		t, ok := parseStored(key)
		if !ok || k.class == javaLocalDate && whole.has('H') {
			return t, false
		}
		return whole.parseSmart(whole.appendFormat(make([]byte, 0, usualKeyLength), t))
	}
	n := min(len(key), len(k.cuts)-1)
	t, ok := k.cuts[n].parseSmart(key[:n])
	return t, ok && k.cuts[n] != nil
}

// bucketStart returns the start of the period that holds t, which is not before lower.
func (length step) bucketStart(lower, t time.Time) time.Time {
	if length.months == 0 {
		return time.Unix(t.Unix()-(t.Unix()-lower.Unix())%int64(length.seconds), 0).UTC()
	}
	n := monthsBetween(lower, t) / length.months
	if start := length.addMonths(lower, n); !start.After(t) {
		return start
	}
	return length.addMonths(lower, n-1)
}

// addMonths takes n steps one by one, so a day that one month cuts short stays short.
func (length step) addMonths(from time.Time, n int) time.Time {
	day := from.Day()
	for i := 1; i <= n && day > 28; i++ {
		day = min(day, daysIn(from.Year(), from.Month()+time.Month(i*length.months)))
	}
	return time.Date(from.Year(), from.Month()+time.Month(n*length.months), day, from.Hour(), from.Minute(), from.Second(), 0, time.UTC)
}

func sphereInterval(s *setup) Func {
	text := s.required("datetime-pattern")
	pattern := s.pattern("datetime-pattern", text, false)
	if !pattern.has('y') || !pattern.has('M') {
		s.fail("property datetime-pattern needs at least a year and a month")
	}
	suffix := s.pattern("sharding-suffix-pattern", s.required("sharding-suffix-pattern"), true)
	lower := s.smartTime("datetime-lower", s.required("datetime-lower"), pattern)
	// ShardingSphere's default end is the moment it starts, which moves on with every restart.
	upper := time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	if text := s.text("datetime-upper", ""); text != "" {
		upper = s.smartTime("datetime-upper", text, pattern)
	}
	length, ok := newStep(s.positive("datetime-interval-amount", 1), s.text("datetime-interval-unit", "days"))
	if !ok {
		s.fail("property datetime-interval-unit must be SECONDS, MINUTES, HOURS, HALF_DAYS, DAYS, WEEKS, MONTHS or YEARS")
	}
	keys, choices, endings := newIntervalKeys(text, s.keyType()), s.choices, s.choices.endings()
	return func(key []byte) (int, error) {
		t, ok := keys.parse(key)
		if !ok {
			return 0, errNotDate
		}
		if t.Before(lower) {
			return 0, errUncovered
		}
		start := length.bucketStart(lower, t)
		if start.After(upper) {
			return 0, errUncovered
		}
		ending := suffix.appendFormat(make([]byte, 0, usualKeyLength), start)
		i, ok := endings[string(ending)]
		if !ok {
			return 0, fmt.Errorf("the function gives %s, which ends none of %s", string(ending), choices)
		}
		return i, nil
	}
}

// endings maps every ending of a name to the first choice that has it.
func (c Choices) endings() map[string]int {
	first := map[string]int{}
	for i, name := range slices.Backward(c.names) {
		for from := range len(name) {
			first[name[from:]] = i
		}
	}
	return first
}
