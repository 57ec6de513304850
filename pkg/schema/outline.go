package schema

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binsync/binsync/pkg/sqltoken"
)

// outline is a CREATE TABLE cut into clauses. Whatever binsync has no need to understand stays the server's own text.
type outline struct {
	columns     []columnClause
	indexes     []indexClause
	foreignKeys []ForeignKey
	checks      []clause
	periods     []string
	options     []clause
	partitions  string
}

type clause struct{ name, text string }

type columnClause struct {
	name      string
	typ       string
	collation string
	lead      string // the attributes before DEFAULT
	initial   string // the default
	tail      string // the attributes after it
}

type indexClause struct {
	name  string
	kind  string // PRIMARY, UNIQUE, FULLTEXT, SPATIAL, VECTOR or nothing
	parts []string
	tail  string
}

const primary = "PRIMARY"

func (o *outline) sql(name string) string {
	var lines []string
	for _, column := range o.columns {
		lines = append(lines, column.sql())
	}
	for _, index := range o.indexes {
		lines = append(lines, index.sql())
	}
	for _, key := range o.foreignKeys {
		lines = append(lines, key.sql())
	}
	for _, check := range o.checks {
		lines = append(lines, checkSQL(check))
	}
	tail := make([]string, 0, len(o.options)+1)
	for _, option := range o.options {
		tail = append(tail, optionSQL(option))
	}
	body := strings.Join(append(lines, o.periods...), ",\n  ")
	return "CREATE TABLE " + name + " (\n  " + body + "\n) " + words(append(tail, o.partitions)...)
}

func (c columnClause) sql() string {
	text := words(Quote(c.name), c.typ)
	if c.collation != "" {
		text = words(text, "CHARACTER SET", charsetOf(c.collation), "COLLATE", Quote(c.collation))
	}
	if c.initial == "" {
		return words(text, c.lead, c.tail)
	}
	return words(text, c.lead, "DEFAULT", c.initial, c.tail)
}

func (i indexClause) sql() string {
	parts := "(" + strings.Join(i.parts, ",") + ")"
	if i.kind == primary {
		return words("PRIMARY KEY", parts, i.tail)
	}
	return words(i.kind, "KEY", Quote(i.name), parts, i.tail)
}

// hidden reports whether the optimizer is told to ignore the index.
func (i indexClause) hidden() bool { return hasWord(i.tail, "INVISIBLE", "IGNORED") }

func (i indexClause) shown() indexClause {
	i.tail = without(i.tail, "INVISIBLE", "IGNORED")
	return i
}

func (k ForeignKey) sql() string {
	text := words("CONSTRAINT", Quote(k.Name), "FOREIGN KEY", quoteList(k.Columns), "REFERENCES", k.Parent.SQL(), quoteList(k.ParentColumns))
	if k.OnDelete != "" {
		text += " ON DELETE " + string(k.OnDelete)
	}
	if k.OnUpdate != "" {
		text += " ON UPDATE " + string(k.OnUpdate)
	}
	return text
}

func checkSQL(check clause) string { return words("CONSTRAINT", Quote(check.name), check.text) }

func optionSQL(option clause) string {
	switch {
	case option.name == "COLLATE":
		return "DEFAULT CHARSET=" + charsetOf(option.text) + " COLLATE=" + Quote(option.text)
	case option.text == "":
		return option.name
	}
	return option.name + "=" + option.text
}

func (o *outline) option(name string) string {
	if at := slices.IndexFunc(o.options, func(c clause) bool { return c.name == name }); at >= 0 {
		return o.options[at].text
	}
	return ""
}

func (o *outline) dropOptions(names ...string) {
	o.options = slices.DeleteFunc(o.options, func(c clause) bool { return slices.Contains(names, c.name) })
}

// table derives a Table. It takes the statistics from like.
func (o *outline) table(like *Table) (*Table, error) {
	t := &Table{
		Name: like.Name, Engine: o.option("ENGINE"), ForeignKeys: o.foreignKeys, Create: o.sql(Quote(like.Name.Table)),
		UnreadLabels: like.UnreadLabels, EstimatedRows: like.EstimatedRows, EstimatedBytes: like.EstimatedBytes,
	}
	for _, clause := range o.columns {
		column, err := clause.column()
		if err != nil {
			return nil, fmt.Errorf("column %s of %s: %w", clause.name, t.Name, err)
		}
		t.Columns = append(t.Columns, column)
	}
	for _, clause := range o.indexes {
		index := clause.index(t)
		t.Indexes = append(t.Indexes, index)
		// The server lists the primary key first, and then the unique keys from best to worst.
		if t.Key == nil && t.identifiesRows(index, clause) {
			t.KeyIndex = index.Name
			for _, part := range index.Parts {
				t.Key = append(t.Key, part.Column)
			}
		}
	}
	return t, nil
}

func (t *Table) identifiesRows(index Index, clause indexClause) bool {
	if index.Name == primary {
		return true
	}
	return index.Unique && index.Type == "BTREE" && !clause.hidden() &&
		!slices.ContainsFunc(index.Parts, func(p IndexPart) bool { return p.Column < 0 || p.Prefix > 0 || t.Columns[p.Column].Nullable })
}

func (i indexClause) index(t *Table) Index {
	index := Index{Name: i.name, Unique: i.kind == primary || i.kind == "UNIQUE", Type: "BTREE"}
	if !index.Unique {
		index.Type = cmp.Or(i.kind, index.Type)
	}
	if hasWord(i.tail, "HASH") {
		index.Type = "HASH"
	}
	for _, text := range i.parts {
		part, c := IndexPart{Column: -1, Descending: hasWord(text, "DESC")}, read(text)
		if c.Peek().IsName() {
			part.Column = t.ColumnIndex(c.Name())
			part.Prefix = number(c.List(), 0)
		}
		index.Parts = append(index.Parts, part)
	}
	return index
}

func read(sql string) *sqltoken.Cursor { return sqltoken.NewCursor(sql, sqltoken.Mode{}) }

// hasWord reports whether sql has one of the keywords outside parentheses.
func hasWord(sql string, keywords ...string) bool {
	c := read(sql)
	c.SkipTo(keywords...)
	return !c.Done()
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func quoteList(names []string) string { return "(" + quoteAll(names) + ")" }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ",")
}

var escaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

// literal spells bytes as SQL that is valid UTF-8, so that a definition survives JSON.
func literal(value string) string {
	if !utf8.ValidString(value) {
		return "x'" + hex.EncodeToString([]byte(value)) + "'"
	}
	return "'" + escaper.Replace(value) + "'"
}
