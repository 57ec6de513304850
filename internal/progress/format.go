package progress

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

const barWidth = 20

// Bar draws a fraction from 0 to 1, with its percentage.
func Bar(fraction float64) string {
	fraction = min(max(fraction, 0), 1)
	full := int(fraction * barWidth)
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", full), strings.Repeat("░", barWidth-full), int(fraction*100))
}

// Rate formats a count per second.
func Rate(perSecond float64) string { return humanize.Comma(int64(perSecond+0.5)) + "/s" }

// ETA formats the time that the remaining rows will take, or "-" if that cannot be told.
func ETA(remaining int64, perSecond float64) string {
	if remaining <= 0 || perSecond < 1 {
		return "-"
	}
	const longest = 999 * time.Hour
	seconds := min(float64(remaining)/perSecond, longest.Seconds())
	return (time.Duration(seconds+1) * time.Second).String()
}

// Lag formats seconds of lag; nil is unknown.
func Lag(seconds *float64) string {
	if seconds == nil {
		return "unknown"
	}
	return time.Duration(*seconds * float64(time.Second)).Round(100 * time.Millisecond).String()
}

// Text keeps a name from the database from acting on the terminal.
func Text(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
