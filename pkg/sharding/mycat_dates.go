package sharding

import "time"

const millisPerDay = secondsPerDay * 1000

// mycatDates holds the properties that both date functions share.
type mycatDates struct {
	pattern          datePattern
	zone             *time.Location
	begin, end       time.Time
	hasBegin, hasEnd bool
}

func (s *setup) mycatDates() mycatDates {
	d := mycatDates{pattern: s.pattern("dateFormat", s.text("dateFormat", "yyyy-MM-dd"), false), zone: s.zone}
	read := func(property string) (time.Time, bool) {
		text := s.text(property, "")
		if text == "" || s.failed() {
			return time.Time{}, false
		}
		t, ok := d.pattern.parseLenient([]byte(text), d.zone)
		if !ok {
			s.fail("property %s is %q, which does not fit dateFormat", property, text)
		}
		return t, true
	}
	d.begin, d.hasBegin = read("sBeginDate")
	d.end, d.hasEnd = read("sEndDate")
	if d.hasEnd && (!d.hasBegin || d.end.Before(d.begin)) {
		s.fail("property sEndDate needs an sBeginDate that is not after it")
	}
	return d
}

func (d mycatDates) on(f func(time.Time) int) Func {
	return func(key []byte) (int, error) {
		t, ok := d.pattern.parseLenient(key, d.zone)
		if !ok {
			return 0, errNotDate
		}
		return f(t), nil
	}
}

func mycatDate(s *setup) Func {
	d := s.mycatDates()
	begin, end := int(d.begin.UnixMilli()), int(d.end.UnixMilli())
	if s.integer("sNaturalDay", 0) == 1 && (!d.hasEnd || (end-begin)/millisPerDay+1 >= 28) {
		s.text("sPartionDay", "") // allowed, and without effect
		return d.on(func(t time.Time) int { return t.Day() - 1 })
	}
	s.required("sBeginDate")
	period := min(s.positive("sPartionDay", 0), 1<<31) * millisPerDay
	return d.on(func(t time.Time) int {
		at := int(t.UnixMilli())
		if d.hasEnd && begin > 0 && at > end {
			return (at - begin) / period % ((end-begin)/period + 1)
		}
		return (at - begin) / period
	})
}

func mycatMonth(s *setup) Func {
	d, clamps := s.mycatDates(), s.since(1, 6, 7, 5)
	return d.on(func(t time.Time) int {
		months := monthsBetween(d.begin, t)
		if t.Year() < 1 {
			months += 12 * (1 - 2*t.Year()) // Java gives a year BC without its era
		}
		switch {
		case !d.hasBegin:
			return int(t.Month()) - 1
		case d.hasEnd:
			return floorMod(months, monthsBetween(d.begin, d.end)+1)
		case clamps:
			return max(months, 0)
		}
		return months
	})
}
