package sharding

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"unicode/utf16"

	"github.com/shopspring/decimal"
)

// operation is an operator or a method, with the results that Groovy 4 gives.
type operation func(a, b javaValue) (javaValue, error)

var (
	errDivisor   = errors.New("the expression divides by zero, or takes a BigInteger modulo a negative number")
	errInexact   = errors.New("the expression's division does not come out even")
	errSubstring = errors.New("the expression's substring is outside the key")
)

// groovyOperators has &, | and >> under the names that respell gives them.
var groovyOperators = map[string]operation{
	"+":   add,
	"-":   arithmetic(func(a, b int) int { return a - b }, decimal.Decimal.Sub),
	"*":   arithmetic(func(a, b int) int { return a * b }, decimal.Decimal.Mul),
	"%":   dividing(rem),
	"/":   dividing(divide),
	"and": integral(func(a, b int) int { return a & b }, (*big.Int).And),
	"or":  integral(func(a, b int) int { return a | b }, (*big.Int).Or),
	"..":  shiftRight,
	"==":  comparison(func(order int) bool { return order == 0 }),
	"!=":  comparison(func(order int) bool { return order != 0 }),
	"<":   comparison(func(order int) bool { return order < 0 }),
	"<=":  comparison(func(order int) bool { return order <= 0 }),
	">":   comparison(func(order int) bool { return order > 0 }),
	">=":  comparison(func(order int) bool { return order >= 0 }),
}

var groovyMethods = map[string]struct {
	operands  int
	operation operation
}{
	".abs":             {1, absolute(javaBigDecimal)},
	"Math.abs":         {1, absolute(javaLong)},
	".intdiv":          {2, dividing(integral(func(a, b int) int { return a / b }, (*big.Int).Quo))},
	".hashCode":        {1, func(v, _ javaValue) (javaValue, error) { return wrapped(javaInteger, v.hashCode()), nil }},
	".toString":        {1, func(v, _ javaValue) (javaValue, error) { return str(v.appendText(nil)), nil }},
	".toLong":          {1, convert(javaLong)},
	".toInteger":       {1, convert(javaInteger)},
	"Long.parseLong":   {1, convert(javaLong)},
	"Long.valueOf":     {1, convert(javaLong)},
	"Integer.parseInt": {1, convert(javaInteger)},
	"Integer.valueOf":  {1, convert(javaInteger)},
	".length":          {1, length},
	".substring":       {2, substring(func(units []uint16, at int) []uint16 { return units[at:] })},
	"String.format":    {2, format},
}

var (
	prefix = substring(func(units []uint16, at int) []uint16 { return units[:at] })
	sum    = arithmetic(func(a, b int) int { return a + b }, decimal.Decimal.Add)
	modulo = arithmetic(func(a, b int) int { return a % b }, decimal.Decimal.Mod)
)

func str(text []byte) javaValue { return javaValue{class: javaString, text: text} }

func truth(b bool) javaValue {
	if b {
		return javaValue{class: javaBoolean, small: 1}
	}
	return javaValue{class: javaBoolean}
}

// arithmetic calculates in the wider class of its operands.
func arithmetic(small func(a, b int) int, large func(a, b decimal.Decimal) decimal.Decimal) operation {
	return func(a, b javaValue) (javaValue, error) {
		switch class := max(a.class, b.class); {
		case class <= javaLong:
			return wrapped(class, small(a.small, b.small)), nil
		case class <= javaBigDecimal:
			return javaValue{class: class, big: large(a.decimal(), b.decimal())}, nil
		}
		return a, errKeyType
	}
}

func integral(small func(a, b int) int, large func(z, a, b *big.Int) *big.Int) operation {
	f := arithmetic(small, func(a, b decimal.Decimal) decimal.Decimal {
		return decimal.NewFromBigInt(large(new(big.Int), a.BigInt(), b.BigInt()), 0)
	})
	return func(a, b javaValue) (javaValue, error) {
		if max(a.class, b.class) > javaBigInteger {
			return a, errKeyType
		}
		return f(a, b)
	}
}

func dividing(f operation) operation {
	return func(a, b javaValue) (javaValue, error) {
		if max(a.class, b.class) > javaBigDecimal {
			return a, errKeyType
		}
		if b.small == 0 && b.big.IsZero() {
			return a, errDivisor
		}
		return f(a, b)
	}
}

func add(a, b javaValue) (javaValue, error) {
	if a.class == javaString || b.class == javaString {
		return str(b.appendText(a.appendText(nil))), nil
	}
	return sum(a, b)
}

// rem has the sign of the dividend, except that a BigInteger's is never negative.
func rem(a, b javaValue) (javaValue, error) {
	r, err := modulo(a, b)
	switch {
	case err != nil || r.class != javaBigInteger:
		return r, err
	case b.decimal().IsNegative():
		return r, errDivisor
	case r.big.IsNegative():
		return sum(r, b)
	}
	return r, nil
}

// divide gives the exact quotient with as few fraction digits as the operands allow.
func divide(a, b javaValue) (javaValue, error) {
	const mostExtraDigits = 32
	x, y := a.decimal(), b.decimal()
	for extra := range int32(mostExtraDigits) {
		if q, r := x.QuoRem(y, max(y.Exponent()-x.Exponent(), 0)+extra); r.IsZero() {
			return javaValue{class: javaBigDecimal, big: q}, nil
		}
	}
	return a, errInexact
}

func shiftRight(a, b javaValue) (javaValue, error) {
	switch {
	case a.class > javaBigInteger || b.class > javaLong || b.small < 0:
		return a, errKeyType
	case a.class == javaInteger:
		return wrapped(a.class, a.small>>(b.small&31)), nil
	case a.class == javaLong:
		return wrapped(a.class, a.small>>(b.small&63)), nil
	}
	return javaValue{class: a.class, big: decimal.NewFromBigInt(new(big.Int).Rsh(a.big.BigInt(), uint(b.small)), 0)}, nil
}

func comparison(holds func(order int) bool) operation {
	return func(a, b javaValue) (javaValue, error) {
		switch class := max(a.class, b.class); {
		case class <= javaLong:
			return truth(holds(cmp.Compare(a.small, b.small))), nil
		case class <= javaBigDecimal:
			return truth(holds(a.decimal().Cmp(b.decimal()))), nil
		case a.class == javaString && b.class == javaString:
			return truth(holds(bytes.Compare(a.text, b.text))), nil
		}
		return a, errKeyType
	}
}

func absolute(widest javaType) operation {
	return func(v, _ javaValue) (javaValue, error) {
		switch {
		case v.class > widest:
			return v, errKeyType
		case v.class <= javaLong:
			return wrapped(v.class, abs(v.small)), nil
		}
		return javaValue{class: v.class, big: v.big.Abs()}, nil
	}
}

func convert(class javaType) operation {
	return func(v, _ javaValue) (javaValue, error) {
		switch {
		case v.class == javaString:
			return class.parse(v.text)
		case v.class > javaBigDecimal:
			return v, errKeyType
		}
		return wrapped(class, v.long()), nil
	}
}

func length(v, _ javaValue) (javaValue, error) {
	if v.class != javaString {
		return v, errKeyType
	}
	return wrapped(javaInteger, len(appendUnits(make([]uint16, 0, usualKeyLength), v.text))), nil
}

func substring(cut func(units []uint16, at int) []uint16) operation {
	return func(v, at javaValue) (javaValue, error) {
		if v.class != javaString || at.class != javaInteger {
			return v, errKeyType
		}
		units := appendUnits(nil, v.text)
		if at.small < 0 || at.small > len(units) {
			return v, errSubstring
		}
		return str([]byte(string(utf16.Decode(cut(units, at.small))))), nil
	}
}

// format takes only the patterns of numberFormat, which mean the same in Go.
func format(pattern, v javaValue) (javaValue, error) {
	if v.class > javaBigInteger {
		return v, errKeyType
	}
	return str(fmt.Appendf(nil, string(pattern.text), v.decimal().BigInt())), nil
}
