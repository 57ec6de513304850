package sharding

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

// javaType is the class of a value. Numbers are in the order in which arithmetic widens them.
type javaType int

const (
	javaInteger javaType = iota
	javaLong
	javaBigInteger
	javaBigDecimal
	javaString
	javaTimestamp
	javaLocalDateTime
	javaInstant
	javaLocalDate
	javaBoolean
)

var keyTypes = []string{"Integer", "Long", "BigInteger", "BigDecimal", "String", "Timestamp", "LocalDateTime", "Instant", "LocalDate"}

var errKeyType = errors.New("the function cannot do that with a key of this key_type")

// javaValue is a number, a string or a boolean.
type javaValue struct {
	class javaType
	small int             // Integer, Long, Boolean
	big   decimal.Decimal // BigInteger, BigDecimal
	text  []byte          // String
}

// keyType returns `key_type`, or else the class that Java applications usually give the column.
func (s *setup) keyType() javaType {
	if s.KeyType != "" {
		i := slices.IndexFunc(keyTypes, func(name string) bool { return strings.EqualFold(name, s.KeyType) })
		if i < 0 {
			s.fail("key_type %q is not one of %s", s.KeyType, strings.Join(keyTypes, ", "))
		}
		return javaType(i)
	}
	switch c := s.column; {
	case c.DataType == "bigint" && c.Unsigned:
		return javaBigInteger
	case c.DataType == "bigint" || c.DataType == "int" && c.Unsigned || c.Kind == schema.Bit:
		return javaLong
	case c.Kind == schema.Int || c.Kind == schema.Year:
		return javaInteger
	case c.Kind == schema.Decimal:
		return javaBigDecimal
	case c.Kind == schema.Date:
		return javaLocalDate
	case valuetext.ClassOf(c) == valuetext.Time:
		return javaTimestamp
	}
	return javaString
}

// plainKeyType is keyType for the functions that hash or calculate.
func (s *setup) plainKeyType() javaType {
	class := s.keyType()
	if class > javaString || s.column.Kind == schema.Binary && s.KeyType == "" {
		s.fail("function %s needs a number or text, and column %s is %s: set key_type to String if the application binds it so", s.Function, s.column.Name, s.column.Type)
	}
	return class
}

func (class javaType) parse(text []byte) (javaValue, error) {
	v := javaValue{class: class}
	var err error
	switch class {
	case javaInteger:
		v.small, err = parseInteger(text, 32)
	case javaLong:
		v.small, err = parseInteger(text, 64)
	case javaBigInteger, javaBigDecimal:
		if !valuetext.IsNumber(text) || class == javaBigInteger && slices.Contains(text, '.') {
			return v, errNotInteger
		}
		v.big, err = decimal.NewFromString(string(text))
	default:
		v.text = text
	}
	return v, err
}

// wrapped makes an Integer or a Long, overflowing as Java does.
func wrapped(class javaType, n int) javaValue {
	if class == javaInteger {
		n = int(int32(n))
	}
	return javaValue{class: class, small: n}
}

func (v javaValue) decimal() decimal.Decimal {
	if v.class <= javaLong {
		return decimal.NewFromInt(int64(v.small))
	}
	return v.big
}

// long is Number.longValue: it cuts the fraction and keeps the low 64 bits.
func (v javaValue) long() int {
	if v.class <= javaLong {
		return v.small
	}
	n := v.big.BigInt()
	return int(n.And(n, decimal.NewFromUint64(math.MaxUint64).BigInt()).Uint64())
}

func (v javaValue) hashCode() int {
	switch v.class {
	case javaLong:
		return int(longHash(int64(v.small)))
	case javaBigInteger:
		return int(bigHash(v.big.BigInt()))
	case javaBigDecimal:
		return int(31*bigHash(v.big.Coefficient()) - v.big.Exponent())
	case javaString:
		return int(stringHash(v.text))
	default:
		return v.small
	}
}

func (v javaValue) appendText(dst []byte) []byte {
	switch v.class {
	case javaInteger, javaLong:
		return strconv.AppendInt(dst, int64(v.small), 10)
	case javaBigInteger, javaBigDecimal:
		return append(dst, v.big.StringFixed(max(-v.big.Exponent(), 0))...)
	case javaBoolean:
		return strconv.AppendBool(dst, v.small != 0)
	default:
		return append(dst, v.text...)
	}
}
