package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/router"
)

var errTooMany = fmt.Errorf("a range must count upwards, to at most %d names", router.MaxNodes)

func numbers(first, last string, width int) ([]string, error) {
	low, _ := strconv.Atoi(first)
	high, _ := strconv.Atoi(last)
	if high < low || high-low >= router.MaxNodes {
		return nil, errTooMany
	}
	all := make([]string, high-low+1)
	for i := range all {
		all[i] = fmt.Sprintf("%0*d", width, low+i)
	}
	return all, nil
}

// product joins every head with every tail, heads varying slowest.
func product(heads, tails []string) ([]string, error) {
	if len(heads)*len(tails) > router.MaxNodes {
		return nil, errTooMany
	}
	var all []string
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all, nil
}

var mycatRange = regexp.MustCompile(`^(.*)\$(\d+)(?:-(\d+))?$`)

// mycatList expands "dn$0-3,extra".
func mycatList(text string) ([]string, error) {
	var names []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		parts := mycatRange.FindStringSubmatch(item)
		if parts == nil {
			if item != "" {
				names = append(names, item)
			}
			continue
		}
		if parts[3] == "" {
			parts[3] = parts[2]
		}
		tails, err := numbers(parts[2], parts[3], 0)
		if err != nil || len(names)+len(tails) > router.MaxNodes {
			return nil, errTooMany
		}
		for _, tail := range tails {
			names = append(names, parts[1]+tail)
		}
	}
	return names, nil
}

var (
	// groovyPart is a placeholder, which may hold a closure, or the text between, or a comma.
	groovyPart   = regexp.MustCompile(`\$(?:->)?\{(?:[^{}]|\{[^{}]*\})*\}|[^,$]+|[,$]`)
	groovyRange  = regexp.MustCompile(`^\(?(0|[1-9]\d*)\.\.(<?)(0|[1-9]\d*)\)?(?:\.collect\{(?:\w+->)?\w+\.toString\(\)\.padLeft\((\d),['"]0['"]\)\})?$`)
	groovyValues = regexp.MustCompile(`^\[(?:(?:'\w*'|"\w*"|0|[1-9]\d*)(?:,|\]$))+$`)
)

// groovyList expands "ds_${0..1}.t_${['a', 'b']}, extra.t".
func groovyList(text string) ([]string, error) {
	var names []string
	item := []string{""}
	for _, part := range append(groovyPart.FindAllString(text, -1), ",") {
		var err error
		tails := []string{strings.TrimSpace(part)}
		switch part[0] {
		case ',':
			names, item = append(names, item...), []string{""}
			continue
		case '$':
			tails, err = groovyPlaceholder(part)
		}
		if err == nil {
			item, err = product(item, tails)
		}
		if err != nil {
			return nil, err
		}
		if len(names)+len(item) > router.MaxNodes {
			return nil, errTooMany
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

func groovyPlaceholder(part string) ([]string, error) {
	_, source, _ := strings.Cut(strings.TrimSuffix(strings.Join(strings.Fields(part), ""), "}"), "{")
	if groovyValues.MatchString(source) {
		return strings.Split(strings.NewReplacer("[", "", "]", "", "'", "", `"`, "").Replace(source), ","), nil
	}
	parts := groovyRange.FindStringSubmatch(source)
	if parts == nil {
		return nil, fmt.Errorf("%s is neither a range nor a list, so write the names out", part)
	}
	width, _ := strconv.Atoi(parts[4])
	all, err := numbers(parts[1], parts[3], width)
	if err == nil && parts[2] == "<" {
		all = all[:len(all)-1]
	}
	return all, err
}

// compact writes runs of numbered names as t_{0..3}.
func compact(names []string) []string {
	var runs []string
	for len(names) > 0 {
		stem := strings.TrimRight(names[0], "0123456789")
		first := names[0][len(stem):]
		low, err := strconv.Atoi(first)
		n := 1
		for err == nil && n < len(names) && names[n] == fmt.Sprintf("%s%0*d", stem, len(first), low+n) {
			n++
		}
		if n == 1 {
			runs = append(runs, names[0])
		} else {
			runs = append(runs, fmt.Sprintf("%s{%s..%s}", stem, first, names[n-1][len(stem):]))
		}
		names = names[n:]
	}
	return runs
}
