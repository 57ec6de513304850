package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

func isScalar(t reflect.Type) bool {
	return t.Kind() != reflect.Struct && t.Kind() != reflect.Slice && t.Kind() != reflect.Map ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (d *document) scalar(n *yaml.Node, t reflect.Type, at place) any {
	if n.Kind != yaml.ScalarNode {
		d.report(n, at.String()+" must be a single value", "put quotes around text that starts with [ or {")
		return nil
	}
	text := n.Value
	if at.env {
		var err error
		if text, err = expand(text); err != nil {
			d.report(n, fmt.Sprintf("%s: %v", at, err), variableRemedy)
			return nil
		}
	}
	value, err := parseScalar(text, t, at.bytes)
	if err != nil {
		d.report(n, fmt.Sprintf("%s cannot be %q", at, text), err.Error())
	}
	return value
}

// parseScalar reads text as a value of type t. Its error is a remedy.
func parseScalar(text string, t reflect.Type, isBytes bool) (any, error) {
	if custom, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler); ok {
		err := custom.UnmarshalText([]byte(text))
		return reflect.ValueOf(custom).Elem().Interface(), err
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch zero := reflect.Zero(t); {
	case isBytes:
		return ParseBytes(text)
	case t == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		return duration, orRemedy(err, "write a time with its unit, such as 500ms, 30s or 2h")
	case t.Kind() == reflect.Bool:
		var on bool
		err := (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(&on)
		return on, orRemedy(err, "write true or false")
	case zero.CanInt():
		number, err := strconv.ParseInt(digits, 10, t.Bits())
		return number, orRemedy(err, "write a whole number")
	case zero.CanUint():
		number, err := strconv.ParseUint(digits, 10, t.Bits())
		return number, orRemedy(err, "write a whole number, 0 or more")
	default:
		return text, nil
	}
}

// ParseBytes reads a size such as 128MiB or 20MB.
func ParseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	// The library drops commas, which would read 1,5GB as 15GB.
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, errors.New("write a size such as 128MiB or 1.5GB")
	}
	return int64(size), nil
}

func orRemedy(err error, remedy string) error {
	if err != nil {
		return errors.New(remedy)
	}
	return nil
}
