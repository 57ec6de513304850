package sharding

import (
	"math"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// groovy is a compiled part of an INLINE expression.
type groovy func(key javaValue) (javaValue, error)

func literal(v javaValue) groovy { return func(javaValue) (javaValue, error) { return v, nil } }

var (
	placeholder = regexp.MustCompile(`\$(?:->)?\{([^{}]*)\}`)
	// groovyToken finds what expr-lang spells differently or would read in another sense.
	groovyToken = regexp.MustCompile(`'[^']*'|"[^"]*"|&&|\|\||>>>?|[&|]|\.\.|\b(?:and|or|0\d+|\d+[lL])\b`)
)

// respell turns Groovy into expr-lang. That has no bit operators, so each borrows the spelling of
// an operator with the same precedence.
func (c *inlineCompiler) respell(source string) string {
	return groovyToken.ReplaceAllStringFunc(source, func(token string) string {
		switch {
		case token == "&":
			return " and "
		case token == "|":
			return " or "
		case token == ">>":
			return " .. "
		case strings.HasSuffix(strings.ToUpper(token), "L"):
			return "Long.valueOf(" + token[:len(token)-1] + ")"
		case token != "&&" && token != "||" && token[0] != '\'' && token[0] != '"':
			c.refuse(token)
		}
		return token
	})
}

type inlineCompiler struct {
	*setup
	usesKey bool
}

func (c *inlineCompiler) refuse(what string) groovy {
	c.fail("algorithm-expression: %s is outside the Groovy that binsync supports", what)
	return nil
}

func sphereInline(s *setup) Func {
	c := &inlineCompiler{setup: s}
	class, template := s.plainKeyType(), s.required("algorithm-expression")
	s.flag("allow-range-query-with-inline-sharding") // concerns queries only
	var parts []groovy
	placeholders := placeholder.FindAllStringSubmatch(template, -1)
	for i, text := range placeholder.Split(template, -1) {
		if strings.ContainsAny(text, "${}") {
			c.refuse(text)
		}
		parts = append(parts, literal(javaValue{class: javaString, text: []byte(text)}))
		if i < len(placeholders) {
			parts = append(parts, c.parse(placeholders[i][1]))
		}
	}
	if !c.usesKey && !s.failed() {
		s.fail("algorithm-expression does not use column %s", s.Column)
	}
	choices := s.choices
	return func(text []byte) (int, error) {
		key, err := class.parse(text)
		if err != nil {
			return 0, err
		}
		name := make([]byte, 0, usualKeyLength)
		for _, part := range parts {
			v, err := part(key)
			if err != nil {
				return 0, err
			}
			name = v.appendText(name)
		}
		return choices.Find(name)
	}
}

func (c *inlineCompiler) parse(source string) groovy {
	tree, err := parser.Parse(c.respell(source))
	if err != nil {
		return c.refuse(source)
	}
	return c.compile(tree.Node)
}

var groovyConstants = map[string]javaValue{
	"Integer.MAX_VALUE": wrapped(javaInteger, math.MaxInt32),
	"Long.MAX_VALUE":    wrapped(javaLong, math.MaxInt64),
}

func (c *inlineCompiler) compile(node ast.Node) groovy {
	switch n := node.(type) {
	case *ast.IntegerNode:
		if n.Value > math.MaxInt32 {
			return literal(wrapped(javaLong, n.Value))
		}
		return literal(wrapped(javaInteger, n.Value))
	case *ast.StringNode:
		if !strings.Contains(n.Value, "$") {
			return literal(javaValue{class: javaString, text: []byte(n.Value)})
		}
	case *ast.IdentifierNode:
		if strings.EqualFold(n.Value, c.Column) {
			c.usesKey = true
			return func(key javaValue) (javaValue, error) { return key, nil }
		}
		c.fail("algorithm-expression uses %s, and the only variable is column %s", n.Value, c.Column)
		return nil
	case *ast.MemberNode:
		if v, ok := groovyConstants[n.String()]; ok {
			return literal(v)
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return apply(groovyOperators["-"], literal(wrapped(javaInteger, 0)), c.compile(n.Node))
		}
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return choose(c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.CallNode:
		return c.call(n)
	}
	return c.refuse(node.String())
}

func (c *inlineCompiler) binary(n *ast.BinaryNode) groovy {
	left, right := c.compile(n.Left), c.compile(n.Right)
	yes, no := literal(truth(true)), literal(truth(false))
	switch operation := groovyOperators[n.Operator]; {
	case n.Operator == "&&":
		return choose(left, choose(right, yes, no), no)
	case n.Operator == "||":
		return choose(left, yes, choose(right, yes, no))
	case operation != nil:
		return apply(operation, left, right)
	}
	return c.refuse("the operator " + n.Operator)
}

// call compiles a static call, or a method with its receiver as the first argument.
func (c *inlineCompiler) call(n *ast.CallNode) groovy {
	member, ok := n.Callee.(*ast.MemberNode)
	if !ok {
		return c.refuse(n.String())
	}
	name, operands := member.String(), n.Arguments
	if property, ok := member.Property.(*ast.StringNode); ok && groovyMethods["."+property.Value].operands > 0 && groovyMethods[name].operands == 0 {
		name, operands = "."+property.Value, append([]ast.Node{member.Node}, operands...)
	}
	if name == ".substring" && len(operands) == 3 {
		return apply(groovyMethods[name].operation, apply(prefix, c.compile(operands[0]), c.compile(operands[2])), c.compile(operands[1]))
	}
	method := groovyMethods[name]
	if method.operands == 0 || method.operands != len(operands) || name == "String.format" && !isNumberFormat(operands[0]) {
		return c.refuse(n.String())
	}
	second := literal(javaValue{})
	if len(operands) == 2 {
		second = c.compile(operands[1])
	}
	return apply(method.operation, c.compile(operands[0]), second)
}

var numberFormat = regexp.MustCompile(`^[^%]*%(0[1-9]\d?)?d[^%]*$`)

func isNumberFormat(node ast.Node) bool {
	format, ok := node.(*ast.StringNode)
	return ok && numberFormat.MatchString(format.Value)
}

func apply(f operation, left, right groovy) groovy {
	return func(key javaValue) (javaValue, error) {
		a, err := left(key)
		if err != nil {
			return a, err
		}
		b, err := right(key)
		if err != nil {
			return b, err
		}
		return f(a, b)
	}
}

func choose(condition, then, otherwise groovy) groovy {
	return func(key javaValue) (javaValue, error) {
		v, err := condition(key)
		switch {
		case err != nil:
			return v, err
		case v.small != 0 || len(v.text) > 0 || !v.big.IsZero():
			return then(key)
		}
		return otherwise(key)
	}
}
