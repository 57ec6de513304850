// Package valuetext converts between stored values and the UTF-8 text that an application sees,
// and compares such text exactly.
package valuetext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/binsync/binsync/pkg/schema"
)

// Converter maps one value that is not NULL. The result may share the argument's memory.
type Converter func([]byte) ([]byte, error)

func unchanged(v []byte) ([]byte, error) { return v, nil }

// Class groups the kinds of column whose text compares in the same way.
type Class int

// The classes.
const (
	Text Class = iota
	Number
	Time // a date, with or without a time of day
)

// ClassOf returns a column's class.
func ClassOf(c *schema.Column) Class {
	switch c.Kind {
	case schema.Int, schema.Decimal, schema.Float, schema.Bit, schema.Year:
		return Number
	case schema.Date, schema.DateTime, schema.Timestamp:
		return Time
	default:
		return Text
	}
}

// Reader returns the conversion from a column's stored values to text.
func Reader(c *schema.Column) (Converter, error) {
	if c.Virtual {
		return nil, errors.New("it is a virtual column, whose value the binlog may lack")
	}
	switch c.Kind {
	case schema.JSON, schema.Set:
		return nil, fmt.Errorf("a %s value has no single text", c.DataType)
	case schema.Text:
		decode, _, err := findCharset(c.Charset)
		return decode, err
	case schema.Enum:
		return labelReader(c.Labels), nil
	default:
		return unchanged, nil
	}
}

func labelReader(labels []string) Converter {
	byIndex := map[string][]byte{"0": {}}
	for i, label := range labels {
		byIndex[strconv.Itoa(i+1)] = []byte(label)
	}
	return func(v []byte) ([]byte, error) {
		label, ok := byIndex[string(v)]
		if !ok {
			return nil, errors.New("it is not a member of the ENUM")
		}
		return label, nil
	}
}

// Writer returns the conversion from text to the value that a column would store. It fails where
// the server would round or cut.
func Writer(c *schema.Column) (Converter, error) {
	switch c.Kind {
	case schema.Int, schema.Decimal, schema.Bit:
		return func(text []byte) ([]byte, error) { return storeNumber(text, c.Scale) }, nil
	case schema.Date, schema.DateTime, schema.Timestamp:
		return timeWriter(c), nil
	case schema.Text:
		return textWriter(c)
	case schema.Binary:
		return func(text []byte) ([]byte, error) {
			if c.DataType == "binary" && int64(len(text)) < c.Length {
				return slices.Concat(text, make([]byte, c.Length-int64(len(text)))), nil
			}
			return text, nil
		}, nil
	case schema.Enum:
		return func(text []byte) ([]byte, error) {
			i := slices.Index(c.Labels, string(text))
			if i < 0 {
				return nil, fmt.Errorf("%q is not a member of the ENUM", text)
			}
			return strconv.AppendInt(nil, int64(i+1), 10), nil
		}, nil
	default:
		return nil, fmt.Errorf("a %s value cannot be made from text exactly", c.DataType)
	}
}

func textWriter(c *schema.Column) (Converter, error) {
	_, encode, err := findCharset(c.Charset)
	if err != nil {
		return nil, err
	}
	return func(text []byte) ([]byte, error) {
		if c.DataType == "char" {
			text = text[:len(bytes.TrimRight(text, " "))]
		}
		if !utf8.Valid(text) {
			return nil, errNoCharacter
		}
		if c.Length > 0 && int64(utf8.RuneCount(text)) > c.Length {
			return nil, fmt.Errorf("the text is too long for %s", c.Type)
		}
		return encode(text)
	}, nil
}
