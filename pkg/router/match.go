package router

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/config"
)

// MaxNodes limits the tables that one list of nodes or merged tables may name.
const MaxNodes = 65536

// ownPrefix starts the names of binsync's own tables, which are never synced.
const ownPrefix = "_binsync_"

var shadowName = regexp.MustCompile(`^_.+_(gho|ghc|ghk|del|new|old)$`)

// IsShadow reports whether a table is named like those that gh-ost and pt-online-schema-change work
// in. No glob matches one.
func IsShadow(table string) bool { return shadowName.MatchString(table) }

var numberRange = regexp.MustCompile(`\{(\d+)\.\.(\d+)\}`)

// expand replaces each {0..3} in names by its numbers. {00..15} keeps the width.
func expand(names []string) ([]string, error) {
	var all []string
	for _, name := range names {
		at := numberRange.FindStringSubmatchIndex(name)
		if at == nil {
			all = append(all, name)
			continue
		}
		first := name[at[2]:at[3]]
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(name[at[4]:at[5]])
		rests, err := expand([]string{name[at[1]:]})
		if err != nil || high < low || high-low >= MaxNodes || len(all)+(high-low+1)*len(rests) > MaxNodes {
			return nil, fmt.Errorf("%q must count upwards and name at most %d tables", name, MaxNodes)
		}
		for n := range high - low + 1 {
			for _, rest := range rests {
				all = append(all, fmt.Sprintf("%s%0*d%s", name[:at[0]], len(first), low+n, rest))
			}
		}
	}
	return all, nil
}

// Pattern is one name or glob of the config that selects source tables.
type Pattern struct {
	Text  string
	Entry *config.Table
}

// Matcher finds the entries of `tables:` that name a source table.
type Matcher struct {
	// Patterns is in the config's order.
	Patterns []Pattern

	cfg   *config.Config
	plain map[string][]int // by lower-case text, so that a long list of names is not scanned
	globs []int
}

// NewMatcher indexes a config's table names.
func NewMatcher(cfg *config.Config) *Matcher {
	m := &Matcher{cfg: cfg, plain: map[string][]int{}}
	for i := range cfg.Tables {
		entry := &cfg.Tables[i]
		texts := []string{entry.Name}
		if len(entry.Merge) > 0 {
			var err error
			if texts, err = expand(entry.Merge); err != nil {
				texts = entry.Merge // which then match no table, and are reported as such
			}
		}
		for _, text := range texts {
			if lower := strings.ToLower(text); config.IsPattern(text) {
				m.globs = append(m.globs, len(m.Patterns))
			} else {
				m.plain[lower] = append(m.plain[lower], len(m.Patterns))
			}
			m.Patterns = append(m.Patterns, Pattern{text, entry})
		}
	}
	return m
}

// Matches returns the indexes of all patterns that match, in the config's order.
func (m *Matcher) Matches(origin Origin, foldCase bool) []int {
	if strings.HasPrefix(origin.Name.Table, ownPrefix) {
		return nil
	}
	lower := origin.Folded().Name
	candidates := slices.Concat(m.plain[lower.Table], m.plain[lower.String()])
	if !IsShadow(lower.Table) {
		candidates = append(candidates, m.globs...)
	}
	slices.Sort(candidates)
	home := m.isHome(origin, foldCase)
	return slices.DeleteFunc(candidates, func(i int) bool {
		text := m.Patterns[i].Text
		if home && Glob(text, origin.Name.Table, foldCase) {
			return false
		}
		db, table, qualified := strings.Cut(text, ".")
		return !qualified || !Glob(db, origin.Name.DB, foldCase) || !Glob(table, origin.Name.Table, foldCase)
	})
}

// Entry returns the entry that syncs a table, or nil.
func (m *Matcher) Entry(origin Origin, foldCase bool) *config.Table {
	return m.first(m.Matches(origin, foldCase))
}

// EntryOf returns the entry that syncs an input under its present or its former name, or nil.
func (m *Matcher) EntryOf(input Input) *config.Table {
	matches := m.Matches(input.Origins[0], input.FoldCase)
	if input.Formerly != nil {
		matches = append(matches, m.Matches(*input.Formerly, input.FoldCase)...)
		slices.Sort(matches)
	}
	return m.first(matches)
}

func (m *Matcher) first(matches []int) *config.Table {
	if len(matches) == 0 || m.Patterns[matches[0]].Entry.Exclude {
		return nil
	}
	return m.Patterns[matches[0]].Entry
}

// ID returns the ID of the input that a table belongs to.
func (m *Matcher) ID(origin Origin, foldCase bool) string {
	if entry := m.Entry(origin, foldCase); entry != nil && len(entry.Merge) > 0 {
		return entry.Name
	}
	if m.isHome(origin, foldCase) {
		return origin.Name.Table
	}
	return origin.Name.String()
}

func (m *Matcher) isHome(origin Origin, foldCase bool) bool {
	home := m.cfg.Sources[origin.Source].Endpoint.Database
	return home == origin.Name.DB || foldCase && strings.EqualFold(home, origin.Name.DB)
}

// Glob matches one database or table name.
func Glob(pattern, name string, foldCase bool) bool {
	if foldCase {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	matched, _ := path.Match(pattern, name) // the config's validation refuses a bad pattern
	return matched || pattern == name
}

// Covers reports whether the config would sync a table of this name.
func Covers(cfg *config.Config, origin Origin, foldCase bool) bool {
	return NewMatcher(cfg).Entry(origin, foldCase) != nil
}
