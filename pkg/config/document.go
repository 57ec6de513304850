package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/pkg/fault"
)

// document checks a YAML tree against the config's types before Viper sees it.
// Viper's own reader has no line numbers, and it would turn the name 007 into 7.
type document struct {
	path     string
	problems []error
}

// place is where a value stands, with what its field's tags ask for.
type place struct {
	key   string
	env   bool
	bytes bool
}

func (p place) String() string { return cmp.Or(p.key, "the config") }

func (p place) field(key string, tag reflect.StructTag) place {
	return place{
		key:   strings.TrimPrefix(p.key+"."+key, "."),
		env:   tag.Get("env") == "true" || p.env && tag.Get("env") != "false",
		bytes: tag.Get("unit") == "bytes",
	}
}

func (d *document) report(n *yaml.Node, cause, remedy string) {
	d.problems = append(d.problems, fault.Config(fmt.Sprintf("%s:%d: %s", d.path, n.Line, cause), remedy))
}

func (d *document) value(n *yaml.Node, t reflect.Type, at place) any {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case isScalar(t):
		return d.scalar(n, t, at)
	case t.Kind() == reflect.Slice:
		return d.list(n, t.Elem(), at)
	case t.Kind() == reflect.Map:
		var pairs map[string]string
		if err := n.Decode(&pairs); err != nil {
			d.report(n, at.String()+" must be a set of `key: value` pairs", "give each key once, with a single value")
		}
		return pairs
	default:
		return d.mapping(n, t, at)
	}
}

func (d *document) list(n *yaml.Node, item reflect.Type, at place) []any {
	if n.Kind != yaml.SequenceNode {
		d.report(n, at.String()+" must be a list", "write it as [a, b], or start each item with \"- \"")
		return nil
	}
	items := make([]any, len(n.Content))
	for i, child := range n.Content {
		itemAt := at
		itemAt.key = fmt.Sprintf("%s[%d]", at.key, i)
		items[i] = d.value(child, item, itemAt)
	}
	return items
}

// Anything else may be the tail of an unquoted URL, password included.
var printableKey = regexp.MustCompile(`^[\w. -]+$`)

func (d *document) mapping(n *yaml.Node, t reflect.Type, at place) map[string]any {
	fields := fieldsOf(t)
	known := "the keys here are " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
	if n.Kind != yaml.MappingNode {
		d.report(n, at.String()+" must be a set of `key: value` pairs", known)
		return nil
	}
	// The library resolves merge keys and refuses repeated ones.
	var entries map[string]yaml.Node
	if err := n.Decode(&entries); err != nil {
		d.report(n, strings.Join(strings.Fields(err.Error()), " "), "give each key once")
		return nil
	}
	keys := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(entries[a].Line-entries[b].Line, entries[a].Column-entries[b].Column)
	})
	settings := make(map[string]any, len(entries))
	for _, key := range keys {
		child := entries[key]
		field, ok := fields[key]
		switch {
		case !ok && printableKey.MatchString(key):
			d.report(keyNode(n, key), fmt.Sprintf("unknown key %q in %s", key, at), known)
		case !ok:
			d.report(keyNode(n, key), "unknown key in "+at.String(), "put quotes around URLs and a space after each colon; "+known)
		case !isNull(&child):
			settings[key] = d.value(&child, field.Type, at.field(key, field.Tag))
		}
	}
	return settings
}

// keyNode finds the line of a key; a merged key gets its mapping's line.
func keyNode(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[0]
		}
	}
	return mapping
}

func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("mapstructure"), ",")
		if option == "squash" {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
