package values

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// column is a random type with a generator of SQL for its values. They may be out of range or
// malformed: the lenient session stores what it can, as applications have.
type column struct {
	sql     string
	value   *rapid.Generator[string]
	keyPart string // how to index it: "%s", "%s(3)", or "" if it cannot be in a key
}

// servers says what both sides of a copy can do.
type servers struct {
	source, target mysqlconn.Server
	charsets       []charset
}

type charset struct {
	name       string
	collations []string
}

func intn(t *rapid.T, low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func oneOf(edges []string, random func(*rapid.T) string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if intn(t, 0, 3) == 3 {
			return pick(t, edges...)
		}
		return random(t)
	})
}

// spread draws a number whose bits are all equally likely, where rapid prefers small ones.
func spread(t *rapid.T) uint64 {
	n := (rapid.Uint64().Draw(t, "bits") + 1) * 0x9e3779b97f4a7c15
	return n ^ n>>29
}

func below(t *rapid.T, n int) int { return int(spread(t) % uint64(n)) }

func digits(t *rapid.T, most int) string {
	text := make([]byte, below(t, most+1))
	for i := range text {
		text[i] = '0' + byte(below(t, 10))
	}
	return string(text)
}

func (s servers) column(t *rapid.T) column {
	kinds := []func(*rapid.T) column{integer, decimal, s.float, ordinal, temporal, temporal, s.text, s.text, s.text, binary, s.special}
	return kinds[below(t, len(kinds))](t)
}

func integer(t *rapid.T) column {
	edges := []string{"0", "-1", "-9223372036854775808", "9223372036854775807", "18446744073709551615", "18446744073709551614"}
	return column{
		pick(t, "BIGINT", "INT", "MEDIUMINT", "SMALLINT", "TINYINT") + pick(t, "", " UNSIGNED", "(7) ZEROFILL"),
		oneOf(edges, func(t *rapid.T) string { return fmt.Sprint(int64(spread(t)) >> below(t, 64)) }), "%s",
	}
}

func decimal(t *rapid.T) column {
	precision := 1 + below(t, 65)
	scale := below(t, min(precision, 30)+1)
	return column{
		fmt.Sprintf("DECIMAL(%d,%d)%s", precision, scale, pick(t, "", "", " ZEROFILL")),
		oneOf([]string{"0", "-0.0", "1", "1.000000000000000000000000000001", strings.Repeat("9", 65), "-" + strings.Repeat("9", 65)},
			func(t *rapid.T) string {
				return pick(t, "0", "-0") + digits(t, precision-scale) + "." + digits(t, scale)
			}), "%s",
	}
}

var doubles = oneOf(
	[]string{"0e0", "-0e0", "1e0", "0.7e0", "16777215e0", "3.4028234663852886e38", "1.7976931348623157e308", "-1e300", "5e-324", "1e-45", "1e15", "1e22", "1e23"},
	func(t *rapid.T) string {
		f := math.Float64frombits(spread(t))
		if pick(t, true, true, false) || math.IsNaN(f) || math.IsInf(f, 0) {
			f = float64(int64(spread(t))>>below(t, 64)) / math.Pow10(below(t, 20))
		}
		return strconv.FormatFloat(f, 'e', -1, 64)
	})

func (s servers) float(t *rapid.T) column {
	precision := 1 + below(t, 38) // past that a FLOAT can overflow to infinity
	size := fmt.Sprintf("(%d,%d)", precision, below(t, min(precision, 30)+1))
	values := doubles.Filter(func(sql string) bool { // MariaDB cannot show the negative zero that an underflow leaves
		f, _ := strconv.ParseFloat(sql, 64)
		return !s.source.MariaDB || f >= 0 || f < -1e-44
	})
	return column{pick(t, "FLOAT", "DOUBLE") + pick(t, "", size, " ZEROFILL"), values, "%s"}
}

func ordinal(t *rapid.T) column {
	masks := oneOf([]string{"0", "1", "18446744073709551615", "18446744073709551614", "9223372036854775808", "9223372036854775809"},
		func(t *rapid.T) string { return fmt.Sprint(spread(t) >> below(t, 64)) })
	labels := func(n int) string {
		list := []string{"'2'", "'1'", "'z'", `'it''s\\'`}
		for i := len(list); i < n; i++ {
			list = append(list, fmt.Sprintf("'m%d'", n-i))
		}
		return strings.Join(list[:n], ",")
	}
	switch below(t, 3) {
	case 0:
		return column{fmt.Sprintf("BIT(%d)", pick(t, 64, 1, 8, 9, 33, 63)), masks, "%s"}
	case 1:
		return column{"SET(" + labels(pick(t, 64, 3, 9, 17, 33)) + ")", masks, "%s"}
	}
	n := pick(t, 4, 300, 1100)
	return column{"ENUM(" + labels(n) + ",'')", rapid.Custom(func(t *rapid.T) string { return fmt.Sprint(below(t, n+2)) }), "%s"}
}

func dateText(t *rapid.T) string {
	return fmt.Sprintf("%04d-%02d-%02d", pick(t, 1971+below(t, 66), below(t, 10000)), below(t, 13), below(t, 32))
}

func clockText(t *rapid.T, hours int) string {
	return fmt.Sprintf("%02d:%02d:%02d.%06d", below(t, hours), below(t, 60), below(t, 60), below(t, 1e6))
}

func temporal(t *rapid.T) column {
	scale := fmt.Sprintf("(%d)", below(t, 7))
	instants := oneOf([]string{"'0000-00-00'", "'2019-02-31'", "'0001-01-01'", "'9999-12-31 23:59:59'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'"},
		func(t *rapid.T) string { return "'" + dateText(t) + " " + clockText(t, 24) + "'" })
	switch below(t, 5) {
	case 0:
		return column{"YEAR", oneOf([]string{"0", "1901", "2155", "2000"}, func(t *rapid.T) string { return fmt.Sprint(1901 + below(t, 255)) }), "%s"}
	case 1:
		return column{"TIME" + scale, oneOf([]string{"'-838:59:59'", "'838:59:59'", "'-00:00:00.25'", "'-00:00:01'", "0"},
			func(t *rapid.T) string { return "'" + pick(t, "", "-") + clockText(t, pick(t, 839, 1)) + "'" }), "%s"}
	case 2:
		return column{"DATE", instants, "%s"}
	}
	return column{pick(t, "DATETIME", "TIMESTAMP") + scale, instants, "%s"}
}

var awkwardText = []string{
	"", " ", "a", "A", "a ", "a\t", "ab", "NULL", `\N`, `\`, "'", `"`, "\t", "\n", "\r", "\x00", "\x1a", "\x1f", "?", "%", "0",
	"é", "ß", "ss", "ch", "€", "я", "表", "ソ", "昞", "功", "갂", "😀",
}

func words(t *rapid.T) string {
	var text strings.Builder
	for range below(t, 5) {
		text.WriteString(awkwardText[below(t, len(awkwardText))])
	}
	return strings.Repeat(text.String(), pick(t, 1, 1, 1, 1, 40))
}

func randomBytes(t *rapid.T) []byte {
	b := make([]byte, below(t, 9))
	for i := range b {
		b[i] = pick(t, byte(spread(t)), byte(spread(t)), 0, '\\', '\'', '\n', ' ')
	}
	return b
}

// stringType returns a fixed, varying or long type of the three given, and how to index it.
func stringType(t *rapid.T, fixed, varying, long string) (sql, keyPart string) {
	switch below(t, 3) {
	case 0:
		return fmt.Sprintf("%s(%d)", fixed, pick(t, 4, 1, 16, 100)), "%s"
	case 1:
		return fmt.Sprintf("%s(%d)", varying, pick(t, 10, 100)), pick(t, "%s", "%s(3)")
	}
	return pick(t, "", "TINY", "MEDIUM", "LONG") + long, "%s(3)"
}

// checksBytes reports whether the source stores only such bytes as the target accepts. MySQL 5.7
// lets through some that are no characters.
func (s servers) checksBytes(charset string) bool {
	return s.source.Number >= 80000 || charset != "utf32" && (charset != "ascii" || s.target.Number < 80000)
}

func (s servers) text(t *rapid.T) column {
	cs := s.charsets[below(t, len(s.charsets))]
	sql, keyPart := stringType(t, "CHAR", "VARCHAR", "TEXT")
	if !s.checksBytes(cs.name) { // 255 bytes would end inside a character
		sql = strings.TrimPrefix(sql, "TINY")
	}
	return column{
		fmt.Sprintf("%s CHARACTER SET %s COLLATE %s", sql, cs.name, cs.collations[below(t, len(cs.collations))]),
		rapid.Custom(func(t *rapid.T) string {
			if below(t, 3) == 0 && s.checksBytes(cs.name) {
				return fmt.Sprintf("X'%x'", randomBytes(t))
			}
			return fmt.Sprintf("CONVERT(_utf8mb4 X'%x' USING %s)", words(t), cs.name)
		}), keyPart,
	}
}

func binary(t *rapid.T) column {
	sql, keyPart := stringType(t, "BINARY", "VARBINARY", "BLOB")
	return column{sql, rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("X'%x'", pick(t, randomBytes(t), []byte(words(t))))
	}), keyPart}
}

// special is a spatial type, or one that only some servers have.
func (s servers) special(t *rapid.T) column {
	bytesOf := func(size int, mask uint64) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return "X'" + fmt.Sprintf("%016x%016x", spread(t)&mask, spread(t)<<below(t, 65)&mask)[:2*size] + "'"
		})
	}
	choices := []column{{"GEOMETRY", rapid.Custom(func(t *rapid.T) string {
		shape := pick(t, "POINT(%d %d.5)", "LINESTRING(0 0,%d %d)", "GEOMETRYCOLLECTION(POINT(%d 1),POINT(2 %d))")
		return fmt.Sprintf("ST_GeomFromText('"+shape+"',%d)", below(t, 80), below(t, 80), pick(t, 0, 4326))
	}), ""}}
	switch {
	case s.source.MariaDB:
		choices = append(choices, column{"UUID", bytesOf(16, 0x7fffffffffff7fff), "%s"},
			column{"INET6", bytesOf(16, math.MaxUint64), "%s"}, column{"INET4", bytesOf(4, math.MaxUint64), "%s"})
	case s.source.Number >= 90000:
		choices = append(choices, column{"VECTOR(4)", bytesOf(12, 0xffffff3fffffff3f), ""})
		fallthrough
	default:
		choices = append(choices, column{"JSON", s.documents(), ""})
	}
	return choices[below(t, len(choices))]
}
