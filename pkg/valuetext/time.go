package valuetext

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/binsync/binsync/pkg/schema"
)

const (
	zeroTime       = "0000-00-00 00:00:00.000000"
	dateLength     = len("0000-00-00")
	dateTimeLength = len("0000-00-00 00:00:00")
)

var timePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?$`)

// IsTime reports whether text is a date as MySQL prints it, with or without a time of day.
func IsTime(text []byte) bool { return timePattern.Match(text) }

// padTime fills in the parts that a date lacks with zeros.
func padTime(text []byte) (full [len(zeroTime)]byte) {
	copy(full[:], zeroTime)
	copy(full[:], text)
	return full
}

// CompareTimes orders two dates of any precision. Zero and impossible dates sort as MySQL sorts them.
func CompareTimes(a, b []byte) int {
	fullA, fullB := padTime(a), padTime(b)
	return bytes.Compare(fullA[:], fullB[:])
}

func timeWriter(c *schema.Column) Converter {
	length := dateTimeLength
	if c.Kind == schema.Date {
		length = dateLength
	} else if c.Scale > 0 {
		length += 1 + c.Scale
	}
	return func(text []byte) ([]byte, error) {
		if err := Time.Check(text); err != nil {
			return nil, err
		}
		full := padTime(text)
		if string(full[length:]) != zeroTime[length:] {
			return nil, fmt.Errorf("%s is more precise than %s", text, c.Type)
		}
		return full[:length], nil
	}
}

// Compare returns the order of a class's text. Text itself is ordered by its bytes.
func (c Class) Compare(a, b []byte) int {
	switch c {
	case Number:
		return CompareNumbers(a, b)
	case Time:
		return CompareTimes(a, b)
	default:
		return bytes.Compare(a, b)
	}
}

// Check fails unless text can be compared with values of the class.
func (c Class) Check(text []byte) error {
	switch {
	case c == Number && !IsNumber(text):
		return fmt.Errorf("%q is not a number", text)
	case c == Time && !IsTime(text):
		return fmt.Errorf("%q is not a date such as 2024-01-31 or 2024-01-31 23:59:00", text)
	}
	return nil
}
