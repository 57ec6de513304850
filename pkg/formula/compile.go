package formula

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

// compiler turns a syntax tree into terms. It keeps the first mistake and carries on with NULL.
type compiler struct {
	def    *schema.Table
	source []rune
	reads  []int
	err    error
}

func (c *compiler) fail(format string, args ...any) term {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return constant(null, nil)
}

func (c *compiler) compile(node ast.Node) term {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(null, nil)
	case *ast.BoolNode:
		return constant(boolean, truth(n.Value))
	case *ast.StringNode:
		return constant(text, []byte(n.Value))
	case *ast.IntegerNode:
		return constant(number, []byte(strconv.Itoa(n.Value)))
	case *ast.FloatNode:
		// The parser has rounded it, so the digits are taken from the source.
		return c.numberLiteral(string(c.source[n.Location().From:n.Location().To]))
	case *ast.IdentifierNode:
		return c.column(n.Value)
	case *ast.UnaryNode:
		return c.unary(n.Operator, c.compile(n.Node))
	case *ast.BinaryNode:
		if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
			return c.member(c.compile(n.Left), list)
		}
		return c.binary(n.Operator, c.compile(n.Left), c.compile(n.Right))
	case *ast.ConditionalNode:
		return c.conditional(c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.call(n.Callee.String(), n.Arguments)
	}
	return c.fail("%s is not supported", node)
}

func (c *compiler) numberLiteral(digits string) term {
	if err := valuetext.Number.Check([]byte(digits)); err != nil {
		return c.fail("%v in plain digits", err)
	}
	return constant(number, []byte(digits))
}

func (c *compiler) column(name string) term {
	i := c.def.ColumnIndex(name)
	if i < 0 && strings.EqualFold(name, "null") {
		return constant(null, nil)
	} else if i < 0 {
		return c.fail("there is no column %q", name)
	}
	c.reads = append(c.reads, i)
	column := &c.def.Columns[i]
	read, err := valuetext.Reader(column)
	if err != nil {
		return c.fail("column %s cannot be used: %v", name, err)
	}
	if column.Kind == schema.Float {
		read = func(v []byte) ([]byte, error) { return fromDecimal(toDecimal(v)), nil }
	}
	t := term{kind: text, eval: func(row []schema.Value) ([]byte, error) {
		if row[i] == nil {
			return nil, nil
		}
		return read(row[i])
	}}
	for k, class := range classes {
		if class == valuetext.ClassOf(column) {
			t.kind = k
		}
	}
	return t
}

// want checks a term's kind. NULL has every kind, and quoted text may stand for a date or a number.
func (c *compiler) want(k kind, t term, user string) {
	class, quotable := classes[k]
	switch {
	case t.kind == k || t.kind == null:
	case quotable && t.kind == text && t.literal != nil:
		if err := class.Check(t.literal); err != nil {
			c.fail("%s: %v", user, err)
		}
	default:
		c.fail("%s needs %s, not %s", user, k, t.kind)
	}
}

// common returns the kind that two terms share.
func (c *compiler) common(a, b term, user string) kind {
	if a.kind == null || a.kind == text && a.literal != nil && b.kind != null {
		a, b = b, a
	}
	c.want(a.kind, b, user)
	return a.kind
}

func (c *compiler) conditional(condition, then, otherwise term) term {
	c.want(boolean, condition, "?:")
	return term{kind: c.common(then, otherwise, "?:"), eval: func(row []schema.Value) ([]byte, error) {
		v, err := condition.eval(row)
		if err != nil {
			return nil, err
		}
		if isTrue(v) {
			return then.eval(row)
		}
		return otherwise.eval(row)
	}}
}

func (c *compiler) member(item term, list *ast.ArrayNode) term {
	found := constant(boolean, no)
	for _, node := range list.Nodes {
		found = c.binary("||", found, c.binary("==", item, c.compile(node)))
	}
	return found
}
