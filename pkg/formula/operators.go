package formula

import (
	"bytes"
	"errors"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/binsync/binsync/pkg/schema"
)

var errZeroDivisor = errors.New("division by zero")

var comparisons = map[string]func(order int) bool{
	"==": func(order int) bool { return order == 0 },
	"!=": func(order int) bool { return order != 0 },
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}

var textTests = map[string]func(a, b []byte) bool{
	"contains": bytes.Contains, "startsWith": bytes.HasPrefix, "endsWith": bytes.HasSuffix,
}

var arithmetic = map[string]func(a, b decimal.Decimal) decimal.Decimal{
	"+": decimal.Decimal.Add, "-": decimal.Decimal.Sub, "*": decimal.Decimal.Mul, "%": decimal.Decimal.Mod,
	"div": func(a, b decimal.Decimal) decimal.Decimal {
		quotient, _ := a.QuoRem(b, 0)
		return quotient
	},
}

// combine evaluates two terms and applies f, NULLs included.
func combine(k kind, a, b term, f func(a, b []byte) ([]byte, error)) term {
	return term{kind: k, eval: func(row []schema.Value) ([]byte, error) {
		left, err := a.eval(row)
		if err != nil {
			return nil, err
		}
		right, err := b.eval(row)
		if err != nil {
			return nil, err
		}
		return f(left, right)
	}}
}

// strict is combine for an operation that gives NULL for a NULL operand.
func strict(k kind, a, b term, f func(a, b []byte) ([]byte, error)) term {
	return combine(k, a, b, func(left, right []byte) ([]byte, error) {
		if left == nil || right == nil {
			return nil, nil
		}
		return f(left, right)
	})
}

// either evaluates b only if a's value does not settle the result.
func either(k kind, a, b term, settles func([]byte) bool) term {
	return term{kind: k, eval: func(row []schema.Value) ([]byte, error) {
		if v, err := a.eval(row); err != nil || settles(v) {
			return v, err
		}
		return b.eval(row)
	}}
}

func (c *compiler) unary(operator string, t term) term {
	switch operator {
	case "!", "not":
		return c.conditional(t, constant(boolean, no), constant(boolean, yes))
	case "-":
		if t.kind == number && t.literal != nil {
			return constant(number, fromDecimal(toDecimal(t.literal).Neg()))
		}
	}
	return c.calculate(operator, constant(number, []byte("0")), t)
}

func (c *compiler) binary(operator string, a, b term) term {
	switch {
	case operator == "&&" || operator == "and" || operator == "||" || operator == "or":
		c.want(boolean, a, operator)
		c.want(boolean, b, operator)
		settling := operator == "||" || operator == "or"
		return either(boolean, a, b, func(v []byte) bool { return isTrue(v) == settling })
	case operator == "??":
		return either(c.common(a, b, operator), a, b, func(v []byte) bool { return v != nil })
	case comparisons[operator] != nil:
		return c.compare(operator, a, b)
	case textTests[operator] != nil:
		c.want(text, a, operator)
		c.want(text, b, operator)
		test := textTests[operator]
		return combine(boolean, a, b, func(left, right []byte) ([]byte, error) {
			return truth(left != nil && right != nil && test(left, right)), nil
		})
	case operator == "+" && a.kind == text:
		c.want(text, b, "+ after text")
		return strict(text, a, b, func(left, right []byte) ([]byte, error) { return append(slices.Clip(left), right...), nil })
	case operator == "/":
		return c.fail("/ can round: use div(a, b) for the whole quotient, or multiply by a decimal such as 0.01")
	}
	return c.calculate(operator, a, b)
}

// compare treats NULL as equal only to NULL, so that `status != "deleted"` keeps such rows.
func (c *compiler) compare(operator string, a, b term) term {
	class, holds := classes[c.common(a, b, operator)], comparisons[operator]
	return combine(boolean, a, b, func(left, right []byte) ([]byte, error) {
		if left == nil || right == nil {
			both := left == nil && right == nil
			return truth(operator == "==" && both || operator == "!=" && !both), nil
		}
		return truth(holds(class.Compare(left, right))), nil
	})
}

func (c *compiler) calculate(operator string, a, b term) term {
	f := arithmetic[operator]
	if f == nil {
		return c.fail("the operator %s is not supported here", operator)
	}
	c.want(number, a, operator)
	c.want(number, b, operator)
	divides := operator == "%" || operator == "div"
	return strict(number, a, b, func(left, right []byte) ([]byte, error) {
		divisor := toDecimal(right)
		if divides && divisor.IsZero() {
			return nil, errZeroDivisor
		}
		return fromDecimal(f(toDecimal(left), divisor)), nil
	})
}
