package formula

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/binsync/binsync/pkg/valuetext"
)

// function takes one value of the kind `takes`, any kind if that is empty. A counted one also
// takes a whole number that is written out.
type function struct {
	takes, gives kind
	counted      bool
	apply        func(v []byte, n int) ([]byte, error)
}

const largestCount = 65535

var errNotUTF8 = errors.New("the value is not UTF-8 text")

func onText(f func(s string, n int) string) func([]byte, int) ([]byte, error) {
	return func(v []byte, n int) ([]byte, error) {
		if !utf8.Valid(v) {
			return nil, errNotUTF8
		}
		return []byte(f(string(v), n)), nil
	}
}

var functions = map[string]function{
	"lower": {text, text, false, onText(func(s string, _ int) string { return strings.ToLower(s) })},
	"upper": {text, text, false, onText(func(s string, _ int) string { return strings.ToUpper(s) })},
	"trim":  {text, text, false, onText(func(s string, _ int) string { return strings.Trim(s, " ") })},
	"len":   {text, number, false, onText(func(s string, _ int) string { return strconv.Itoa(utf8.RuneCountInString(s)) })},
	"left": {text, text, true, onText(func(s string, n int) string {
		runes := []rune(s)
		return string(runes[:min(n, len(runes))])
	})},
	"right": {text, text, true, onText(func(s string, n int) string {
		runes := []rune(s)
		return string(runes[max(len(runes)-n, 0):])
	})},
	"string": {"", text, false, func(v []byte, _ int) ([]byte, error) { return v, nil }},
	"number": {text, number, false, func(v []byte, _ int) ([]byte, error) { return v, valuetext.Number.Check(v) }},
	"abs":    {number, number, false, func(v []byte, _ int) ([]byte, error) { return bytes.TrimPrefix(v, []byte("-")), nil }},
	"round":  {number, number, true, func(v []byte, n int) ([]byte, error) { return fromDecimal(toDecimal(v).Round(int32(n))), nil }},
	"date":   {moment, moment, false, func(v []byte, _ int) ([]byte, error) { return v[:len("2006-01-02")], nil }},
}

func (c *compiler) call(name string, arguments []ast.Node) term {
	if name == "div" && len(arguments) == 2 {
		return c.calculate(name, c.compile(arguments[0]), c.compile(arguments[1]))
	}
	f, known := functions[name]
	count := 0
	switch {
	case !known:
		return c.fail("there is no function %s, only div(a, b), %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	case f.counted:
		var n *ast.IntegerNode
		if len(arguments) == 2 {
			n, _ = arguments[1].(*ast.IntegerNode)
		}
		if n == nil || n.Value > largestCount {
			return c.fail("%s takes a value and a count up to %d, as in %[1]s(x, 2)", name, largestCount)
		}
		count = n.Value
	case len(arguments) != 1:
		return c.fail("%s takes one value", name)
	}
	argument := c.compile(arguments[0])
	if f.takes != "" {
		c.want(f.takes, argument, name)
	}
	return strict(f.gives, argument, constant(boolean, yes), func(v, _ []byte) ([]byte, error) { return f.apply(v, count) })
}
