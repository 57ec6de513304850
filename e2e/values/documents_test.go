package values

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// documents generates JSON whose scalars are of every type that SQL can put there directly.
func (s servers) documents() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		value := s.jsonValue(t, 3)
		if strings.HasPrefix(value, "_utf8mb4") || value == "NULL" { // a cast would parse the one and keep the other
			return "JSON_EXTRACT(JSON_ARRAY(" + value + "),'$[0]')"
		}
		return "CAST(" + value + " AS JSON)"
	})
}

func (s servers) jsonValue(t *rapid.T, depth int) string {
	text := func(s string) string { return fmt.Sprintf("_utf8mb4 X'%x'", s) }
	if depth > 0 && below(t, 3) > 0 {
		function, members := pick(t, "JSON_ARRAY(", "JSON_OBJECT("), []string{}
		for range below(t, 5) {
			if function == "JSON_OBJECT(" {
				members = append(members, text(pick(t, words(t), "a", "*", "a.b[0]")))
			}
			members = append(members, s.jsonValue(t, depth-1))
		}
		return function + strings.Join(members, ",") + ")"
	}
	switch below(t, 12) {
	case 0:
		return pick(t, "NULL", "TRUE", "FALSE")
	case 1:
		return fmt.Sprint(int64(spread(t)) >> below(t, 64))
	case 2:
		return fmt.Sprintf("CAST(%d AS UNSIGNED)", spread(t)>>below(t, 64))
	case 3, 4:
		return doubles.Draw(t, "double")
	case 5:
		return fmt.Sprintf("%s%d%s.%s", pick(t, "", "-"), 1+below(t, 9), digits(t, pick(t, 2, 34)), digits(t, pick(t, 2, 30)))
	case 6:
		return "CAST('" + dateText(t) + "' AS DATE)"
	case 7:
		hours := 32
		if s.source.Number >= 90600 {
			hours = 838
		}
		return "CAST('" + pick(t, "", "-") + clockText(t, hours) + "' AS TIME(6))"
	case 8:
		return "CAST('" + dateText(t) + " " + clockText(t, 24) + "' AS DATETIME(6))"
	case 9:
		return fmt.Sprintf("_binary X'%x'", pick(t, randomBytes(t), []byte(words(t))))
	case 10:
		return text(pick(t, "2031-03-04", "05:06:07.000000", "2031-03-04 05:06:07.000000", "base64:type15:AP4=", "1.50"))
	}
	return text(words(t))
}
