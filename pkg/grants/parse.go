package grants

import (
	"regexp"
	"slices"
	"strings"
)

// grant is one line of SHOW GRANTS. Empty names stand for *.
type grant struct {
	revoke          bool // MySQL's partial revoke of a global privilege
	privileges      []string
	database, table string
}

const name = "(\\*|`(?:[^`]|``)+`)"

var (
	// Roles, proxies and routines do not match.
	line       = regexp.MustCompile("^(GRANT|REVOKE) ((?:[^`]|`[^`]*`)+?) ON " + name + `\.` + name + " (?:TO|FROM) ")
	quotedName = regexp.MustCompile("`[^`]*`")
)

func parse(text string) (grant, bool) {
	m := line.FindStringSubmatch(text)
	if m == nil {
		return grant{}, false
	}
	g := grant{revoke: m[1] == "REVOKE", database: unquote(m[3]), table: unquote(m[4])}
	// A privilege on some columns keeps its parenthesis, and so equals none that is asked for.
	for privilege := range strings.SplitSeq(quotedName.ReplaceAllString(m[2], ""), ",") {
		g.privileges = append(g.privileges, strings.TrimSpace(privilege))
	}
	return g, true
}

func unquote(identifier string) string {
	if identifier == "*" {
		return ""
	}
	return strings.ReplaceAll(identifier[1:len(identifier)-1], "``", "`")
}

// synonyms are the names that MariaDB shows for what was granted under MySQL's.
var synonyms = map[string]string{"REPLICATION CLIENT": "BINLOG MONITOR", "REPLICA MONITOR": "SLAVE MONITOR"}

func (g grant) includes(privilege string) bool {
	return slices.ContainsFunc(g.privileges, func(held string) bool {
		return held == privilege || held == "ALL PRIVILEGES" || held != "" && held == synonyms[privilege]
	})
}

var wildcards = strings.NewReplacer(`\\_`, `_`, `\\%`, `%`, `\\\\`, `\\`, `_`, `.`, `%`, `.*`)

// matches reads the grant's database as a LIKE pattern.
func (g grant) matches(database string, foldCase bool) bool {
	flags := "(?s)"
	if foldCase {
		flags = "(?si)"
	}
	matched, err := regexp.MatchString(flags+"^"+wildcards.Replace(regexp.QuoteMeta(g.database))+"$", database)
	return matched && err == nil
}
