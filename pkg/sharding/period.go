package sharding

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/binsync/binsync/pkg/valuetext"
)

const secondsPerDay = 24 * 60 * 60

// step is a length of time: months or seconds, never both.
type step struct{ months, seconds int }

var units = map[string]step{
	"second": {seconds: 1}, "minute": {seconds: 60}, "hour": {seconds: 3600}, "half_day": {seconds: secondsPerDay / 2},
	"day": {seconds: secondsPerDay}, "week": {seconds: 7 * secondsPerDay}, "month": {months: 1}, "year": {months: 12},
}

func newStep(amount int, unit string) (step, bool) {
	one, ok := units[strings.TrimSuffix(strings.ToLower(unit), "s")]
	return step{one.months * amount, one.seconds * amount}, ok && amount > 0 && amount <= 1<<31
}

func monthsBetween(from, to time.Time) int {
	return (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
}

// parseStored reads a real date as MySQL prints it, without its fraction of a second.
func parseStored(text []byte) (time.Time, bool) {
	layout := time.DateTime
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	t, err := time.Parse(layout, string(text[:min(len(text), len(layout))]))
	return t, err == nil
}

// periods numbers equal periods of the calendar from `start`.
func periods(every string) func(*setup) Func {
	return func(s *setup) Func {
		if valuetext.ClassOf(s.column) == valuetext.Number {
			s.fail("function %s needs dates, and %s is %s", s.Function, s.column.Name, s.column.Type)
		}
		number, unit, _ := strings.Cut(cmp.Or(every, s.Every), " ")
		amount, _ := strconv.Atoi(number)
		length, ok := newStep(amount, unit)
		if !ok {
			s.fail("every is %q, not a number of hours, days, weeks, months or years such as \"10 days\"", s.Every)
		}
		start, ok := parseStored([]byte(s.Start))
		if !ok {
			s.fail("start is %q, not a date such as 2024-01-01", s.Start)
		} else if length.months > 0 && !start.Equal(time.Date(start.Year(), start.Month(), 1, 0, 0, 0, 0, time.UTC)) {
			s.fail("start must be the first day of a month, since periods are counted in months")
		}
		n, cycle := s.choices.Len(), s.Cycle
		return func(key []byte) (int, error) {
			t, ok := parseStored(key)
			if !ok {
				return 0, errNotDate
			}
			elapsed := int(t.Unix() - start.Unix())
			if length.months > 0 {
				elapsed = monthsBetween(start, t)
			}
			period := floorDiv(elapsed, length.months+length.seconds)
			if cycle {
				return floorMod(period, n), nil
			}
			return period, nil
		}
	}
}
