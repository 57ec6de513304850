package schema

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/binsync/binsync/pkg/sqltoken"
)

// Parse makes a Table of what SHOW CREATE TABLE printed. A character set without a collation gets its entry in defaults.
func Parse(name Name, create string, defaults Collations) (*Table, error) {
	o, err := parseOutline(name, create, defaults)
	if err != nil {
		return nil, err
	}
	return o.table(&Table{Name: name})
}

func (t *Table) outline() (*outline, error) {
	o, err := parseOutline(t.Name, t.Create, nil)
	if err == nil {
		o.foreignKeys = t.ForeignKeys
	}
	return o, err
}

func parseOutline(name Name, create string, defaults Collations) (*outline, error) {
	c := read(respellLiterals(sqltoken.Unwrap(create, sqltoken.Mode{MariaDB: true})))
	c.SkipTo("(")
	items := c.List()
	if len(items) == 0 {
		return nil, fmt.Errorf("the definition of %s has no columns", name)
	}
	o := &outline{}
	o.parseOptions(c, defaults)
	for _, item := range items {
		switch c := read(item); {
		case c.Peek().Kind == sqltoken.Quoted:
			o.columns = append(o.columns, parseColumn(c, o.option("COLLATE"), defaults))
		case c.Accept("CONSTRAINT"):
			if constraint := c.Name(); c.Accept("FOREIGN", "KEY") {
				o.foreignKeys = append(o.foreignKeys, parseForeignKey(c, constraint, name.DB))
			} else {
				o.checks = append(o.checks, clause{constraint, c.Rest()})
			}
		case c.Peek().Is("PERIOD"):
			o.periods = append(o.periods, item)
		case hasWord(item, "KEY"):
			o.indexes = append(o.indexes, parseIndex(c))
		default:
			return nil, fmt.Errorf("the definition of %s has an unknown clause: %s", name, item)
		}
	}
	return o, nil
}

// respellLiterals respells the strings that a server prints as raw bytes.
func respellLiterals(sql string) string {
	return sqltoken.Replace(sql, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		ahead := *c
		introducer := ""
		if strings.HasPrefix(ahead.Peek().Text, "_") {
			introducer = ahead.Next().Text
		}
		if ahead.Peek().Kind != sqltoken.String || utf8.ValidString(ahead.Peek().Text) {
			return ""
		}
		value := ahead.Next().Unquote()
		*c = ahead
		// MySQL prints a literal in an expression as it converted it for the column beside it.
		if text := (sqltoken.Mode{Charset: strings.TrimPrefix(introducer, "_")}).Decode(value); text != value {
			return "_utf8mb4" + literal(text)
		}
		return words(introducer, literal(value))
	})
}

func (o *outline) parseOptions(c *sqltoken.Cursor, defaults Collations) {
	var charset, collation string
	for !c.Done() && !c.Peek().Is("PARTITION") {
		switch {
		case c.Accept("DEFAULT", "CHARSET", "="):
			charset = c.Name()
		case c.Accept("COLLATE", "="):
			collation = c.Name()
		case c.Accept("AUTO_INCREMENT", "="), c.Accept("TABLESPACE"), c.Accept("STORAGE"), acceptDirectory(c):
			c.Next() // these belong to one server
		case c.Accept("WITH", "SYSTEM", "VERSIONING"):
			o.options = append(o.options, clause{name: systemVersioning})
		default:
			option := clause{name: strings.ToUpper(c.Skip())}
			if c.Accept("=") {
				option.text = c.Skip()
			}
			o.options = append(o.options, option)
		}
	}
	if collation = defaults.resolve(charset, collation); collation != "" {
		o.options = append(o.options, clause{"COLLATE", collation})
	}
	o.partitions = sqltoken.Replace(c.Rest(), sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		if c.Accept("TABLESPACE", "=") || acceptDirectory(c) {
			c.Next()
		}
		return ""
	})
}

func acceptDirectory(c *sqltoken.Cursor) bool {
	return c.Accept("DATA", "DIRECTORY", "=") || c.Accept("INDEX", "DIRECTORY", "=")
}

func parseColumn(c *sqltoken.Cursor, tableCollation string, defaults Collations) columnClause {
	column := columnClause{name: c.Name(), typ: strings.ToLower(c.Next().Text)}
	c.Accept("PRECISION")
	holdsText := dataTypeOf(column.typ).hasCharset()
	if c.Peek().Is("(") {
		column.typ += c.Skip()
	}
	for c.Peek().Is("UNSIGNED", "SIGNED", "ZEROFILL") {
		column.typ += " " + strings.ToLower(c.Next().Text)
	}
	var charset, collation string
	for attributes := &column.lead; !c.Done(); {
		start := c.Peek().Start
		switch {
		case c.Accept("CHARACTER", "SET"), c.Accept("CHARSET"):
			charset = c.Name()
		case c.Accept("COLLATE"):
			collation = c.Name()
		case c.Accept("DEFAULT"):
			column.initial, attributes = parseDefault(c), &column.tail
		default:
			c.Skip()
			c.SkipTo("CHARACTER", "CHARSET", "COLLATE", "DEFAULT")
			*attributes = words(*attributes, c.Since(start))
		}
	}
	if holdsText {
		column.collation = cmp.Or(defaults.resolve(charset, collation), tableCollation)
	}
	return column
}

// parseDefault takes a default. It puts a bare expression, which only MariaDB prints, in parentheses.
func parseDefault(c *sqltoken.Cursor) string {
	first := c.Peek()
	c.Skip()
	isExpression := first.Kind == sqltoken.Quoted || first.Kind == sqltoken.Word && c.Peek().Is("(") && !first.Is("CURRENT_TIMESTAMP")
	c.SkipTo("ON", "AUTO_INCREMENT", "COMMENT", "INVISIBLE", "CHECK", "NOT", "NULL", "WITHOUT", "STORAGE", "COLUMN_FORMAT",
		"ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE", "REF_SYSTEM_ID", "SRID")
	if isExpression {
		return "(" + c.Since(first.Start) + ")"
	}
	return c.Since(first.Start)
}

func parseIndex(c *sqltoken.Cursor) indexClause {
	index := indexClause{name: primary}
	if !c.Peek().Is("KEY") {
		index.kind = strings.ToUpper(c.Next().Text)
	}
	c.Accept("KEY")
	if index.kind != primary {
		index.name = c.Name()
	}
	index.parts, index.tail = c.List(), c.Rest()
	return index
}

func parseForeignKey(c *sqltoken.Cursor, name, database string) ForeignKey {
	key := ForeignKey{Name: name, Columns: parseNames(c)}
	c.Accept("REFERENCES")
	key.Parent = Name{DB: database, Table: c.Name()}
	if c.Accept(".") {
		key.Parent = Name{DB: key.Parent.Table, Table: c.Name()}
	}
	key.ParentColumns = parseNames(c)
	for c.SkipTo("ON"); c.Accept("ON"); c.SkipTo("ON") {
		action := &key.OnUpdate
		if c.Next().Is("DELETE") {
			action = &key.OnDelete
		}
		if c.Accept("CASCADE") {
			*action = Cascade
		} else if c.Accept("SET", "NULL") {
			*action = SetNull
		}
	}
	return key
}

func parseNames(c *sqltoken.Cursor) []string {
	names := c.List()
	for i, text := range names {
		names[i] = read(text).Name()
	}
	return names
}
