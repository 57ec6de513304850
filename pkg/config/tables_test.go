package config

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTableEntriesAreValidated(t *testing.T) {
	for tables, want := range map[string]string{
		"":                           "no table is listed",
		"{name: a}":                  "no rule",
		"{name: 'a[', global: true}": "not a valid pattern",
		"{name: a, targets: [dn9]}":  "not a target",

		"{name: a, global: true}, {name: a, exclude: true}":          "listed twice",
		"{name: a, exclude: true, global: true}":                     "takes no other setting",
		"{name: 'a*', global: true, rename: b}":                      "not a pattern",
		"{name: a, global: true, also: [{global: true}]}":            "no table name of its own",
		"{name: a, shard: {column: k}}":                              "shard.function is missing",
		"{name: a, global: true, columns: [{name: k}]}":              "has no change",
		"{name: a, global: true, shard: {column: k, function: mod}}": "more than one",
	} {
		c := Config{Targets: []Server{{Name: "dn0"}, {Name: "dn1"}}}
		if err := yaml.Unmarshal([]byte("["+tables+"]"), &c.Tables); err != nil {
			t.Fatal(err)
		}
		if problems := c.validateTables(); len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("%s: got %v, want %q", tables, errors.Join(problems...), want)
		}
	}
}
