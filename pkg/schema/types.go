package schema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/sqltoken"
)

type dataType struct {
	kind   Kind
	length int64 // where the type gives none
	bytes  int   // of a number
}

var dataTypes = map[string]dataType{
	"tinyint": {Int, 0, 1}, "smallint": {Int, 0, 2}, "mediumint": {Int, 0, 3}, "int": {Int, 0, 4}, "bigint": {Int, 0, 8},
	"decimal": {Decimal, 10, 0}, "float": {Float, 0, 4}, "double": {Float, 0, 8}, "bit": {Bit, 1, 0},
	"enum": {kind: Enum}, "set": {kind: Set}, "json": {kind: JSON},
	"year": {kind: Year}, "date": {kind: Date}, "time": {kind: Time}, "datetime": {kind: DateTime}, "timestamp": {kind: Timestamp},
	"char": {Text, 1, 0}, "varchar": {kind: Text}, "binary": {Binary, 1, 0}, "varbinary": {kind: Binary},
	"tinytext": {Text, 1<<8 - 1, 0}, "text": {Text, 1<<16 - 1, 0}, "mediumtext": {Text, 1<<24 - 1, 0}, "longtext": {Text, 1<<32 - 1, 0},
	"tinyblob": {Binary, 1<<8 - 1, 0}, "blob": {Binary, 1<<16 - 1, 0}, "mediumblob": {Binary, 1<<24 - 1, 0}, "longblob": {Binary, 1<<32 - 1, 0},
	"uuid": {Binary, 16, 0}, "inet6": {Binary, 16, 0}, "inet4": {Binary, 4, 0}, "vector": {Binary, 2048, 0},
	"geometry": {kind: Binary}, "point": {kind: Binary}, "linestring": {kind: Binary}, "polygon": {kind: Binary},
	"multipoint": {kind: Binary}, "multilinestring": {kind: Binary}, "multipolygon": {kind: Binary}, "geometrycollection": {kind: Binary},
}

var typeSynonyms = map[string]string{
	"geomcollection": "geometrycollection", "integer": "int", "bool": "tinyint", "boolean": "tinyint",
	"numeric": "decimal", "dec": "decimal", "real": "double",
}

func dataTypeOf(name string) dataType { return dataTypes[cmp.Or(typeSynonyms[name], name)] }

func (d dataType) hasCharset() bool { return d.kind == Text || d.kind == Enum || d.kind == Set }

func (clause columnClause) column() (Column, error) {
	c := read(clause.typ)
	name := c.Next().Text
	attributes := words(clause.lead, clause.tail)
	column := Column{
		Name: clause.name, DataType: cmp.Or(typeSynonyms[name], name), Type: clause.typ, Kind: dataTypeOf(name).kind,
		Unsigned: hasWord(clause.typ, "UNSIGNED", "ZEROFILL"), ZeroFill: hasWord(clause.typ, "ZEROFILL"),
		Nullable: !hasPhrase(attributes, "NOT", "NULL"), Charset: charsetOf(clause.collation), Collation: clause.collation,
		AutoIncrement: hasWord(attributes, "AUTO_INCREMENT"), Generated: hasWord(attributes, "AS"), Virtual: hasWord(attributes, "VIRTUAL"),
	}
	if !strings.EqualFold(clause.initial, "NULL") {
		column.Default = clause.initial
	}
	switch arguments := c.List(); column.Kind {
	case "":
		return Column{}, fmt.Errorf("unknown type %s", clause.typ)
	case Enum, Set:
		for _, argument := range arguments {
			column.Labels = append(column.Labels, label(argument))
		}
	case Time, DateTime, Timestamp:
		column.Scale = number(arguments, 0)
	case Decimal, Float, Bit, Text, Binary:
		column.Length, column.Scale = dataTypeOf(name).length, number(arguments, 1)
		if len(arguments) > 0 {
			column.Length = int64(number(arguments, 0))
		}
		if name == "vector" {
			column.Length *= 4
		}
	case Int, Year, Date, JSON:
	}
	return column, nil
}

// label leaves a label that is not text in hexadecimal.
func label(sql string) string {
	if token := read(sql).Peek(); token.Kind == sqltoken.String {
		return token.Unquote()
	}
	return sql
}

func number(arguments []string, at int) int {
	if at >= len(arguments) {
		return 0
	}
	n, _ := strconv.Atoi(arguments[at]) // the server rejects what is not a number
	return n
}

func hasPhrase(sql string, phrase ...string) bool {
	for c := read(sql); !c.Done(); c.Skip() {
		if c.Accept(phrase...) {
			return true
		}
	}
	return false
}
