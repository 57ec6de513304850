// Package formula evaluates filters and column expressions on rows. The syntax is expr-lang's. The
// arithmetic is exact at any size, where that library's own would go through float64 and int64.
package formula

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/parser"
	"github.com/shopspring/decimal"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

type kind string

const (
	null    kind = "nil"
	boolean kind = "a condition"
	number  kind = "a number"
	text    kind = "text"
	moment  kind = "a date"
)

var classes = map[kind]valuetext.Class{number: valuetext.Number, moment: valuetext.Time}

var yes, no = []byte("1"), []byte("0")

// evaluator returns a term's text for a row, nil for NULL. Values stay text until arithmetic needs
// more, so comparing them allocates nothing.
type evaluator func(row []schema.Value) ([]byte, error)

type term struct {
	kind kind
	eval evaluator
	// literal is the value of a term that is written out.
	literal []byte
}

func constant(k kind, v []byte) term {
	return term{k, func([]schema.Value) ([]byte, error) { return v, nil }, v}
}

func truth(b bool) []byte {
	if b {
		return yes
	}
	return no
}

func isTrue(v []byte) bool { return string(v) == string(yes) }

func parse(source string, def *schema.Table) (term, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return term{}, errors.New(message)
	}
	c := compiler{def: def, source: []rune(source)}
	t := c.compile(tree.Node)
	return t, c.err
}

// Reads returns the columns of def that a formula names.
func Reads(source string, def *schema.Table) []int {
	c := compiler{def: def, source: []rune(source)}
	if tree, err := parser.Parse(source); err == nil {
		c.compile(tree.Node)
	}
	return c.reads
}

// Filter compiles a condition on the columns of def.
func Filter(source string, def *schema.Table) (func([]schema.Value) (bool, error), error) {
	t, err := parse(source, def)
	if err != nil {
		return nil, err
	}
	if t.kind != boolean {
		return nil, fmt.Errorf("it gives %s, not a condition such as status != \"deleted\"", t.kind)
	}
	return func(row []schema.Value) (bool, error) {
		v, err := t.eval(row)
		return isTrue(v), err
	}, nil
}

// Value compiles an expression on the columns of def. The result is what the column `into` stores
// for it, or an error where that would not be exact.
func Value(source string, def *schema.Table, into *schema.Column) (func([]schema.Value) (schema.Value, error), error) {
	t, err := parse(source, def)
	if err != nil {
		return nil, err
	}
	store, err := valuetext.Writer(into)
	if err != nil && t.kind != null {
		return nil, err
	}
	value := func(row []schema.Value) (schema.Value, error) {
		v, err := t.eval(row)
		switch {
		case err != nil:
			return nil, err
		case v != nil:
			return store(v)
		case !into.Nullable:
			return nil, errors.New("the result is NULL, and the column is NOT NULL")
		}
		return nil, nil
	}
	if t.kind == null || t.literal != nil {
		if _, err := value(make([]schema.Value, len(def.Columns))); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// toDecimal reads the text of a number term, which is always well formed.
func toDecimal(v []byte) decimal.Decimal { return decimal.RequireFromString(string(v)) }

// fromDecimal keeps trailing zeros, as MySQL's arithmetic does.
func fromDecimal(d decimal.Decimal) []byte { return []byte(d.StringFixed(max(-d.Exponent(), 0))) }
