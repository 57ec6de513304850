package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
)

// Adapt returns want as it is to be written to and read from the existing table actual,
// or every reason why a row of want might not survive there.
func Adapt(want, actual *Table) (*Table, error) {
	var problems []error
	refuse := func(cause, remedy string) {
		problems = append(problems, fault.Halt(fmt.Sprintf("target table %s: %s", actual.Name, cause), remedy+", or drop the table and let binsync create it"))
	}
	adapted := *want
	adapted.Columns = slices.Clone(want.Columns)
	for i := range adapted.Columns {
		column := &adapted.Columns[i]
		at := actual.ColumnIndex(column.Name)
		if at < 0 {
			refuse("it has no column "+column.Name, "add the column")
			continue
		}
		stored := actual.Columns[at]
		if slices.Contains(actual.UnreadLabels, stored.Name) {
			stored.Labels = guessLabels(stored.Labels, column.Labels)
		}
		if loss := column.lossIn(stored); loss != "" {
			refuse(fmt.Sprintf("column %s %s", stored.Name, loss), "define it as "+column.describeType())
		} else if (stored.Collation != column.Collation || stored.Scale != column.Scale) && slices.Contains(want.Key, i) {
			refuse(fmt.Sprintf("key column %s is %s, and keys must compare as on the source", stored.Name, stored.describeType()), "define it as "+column.describeType())
		}
		if column.StoredScale = 0; column.Kind != Float && stored.Scale != column.Scale {
			column.StoredScale = stored.Scale
		}
		column.ZeroFill = column.ZeroFill || stored.ZeroFill
		if column.StoredCharset = ""; column.Kind == Text && stored.Charset != column.Charset {
			column.StoredCharset = stored.Charset
		}
	}
	for _, c := range actual.Columns {
		if want.ColumnIndex(c.Name) < 0 && !c.Nullable && c.Default == "" && !c.Generated && !c.AutoIncrement {
			refuse("its extra column "+c.Name+" needs a value", "give the column a default")
		}
	}
	if adapted.KeyIndex = actual.indexOnKeyOf(want); adapted.KeyIndex == "" && len(want.Key) > 0 {
		refuse("it has no unique key on "+quoteList(want.KeyNames()), "add that key")
	}
	for i, index := range actual.Indexes {
		if index.Unique && !want.keepsUnique(actual, i) {
			refuse("its unique key "+index.Name+" could take two different source rows for one", "drop the key, or give it the source's columns and collations")
		}
	}
	if !actual.Transactional() {
		refuse("its engine "+actual.Engine+" has no transactions", "change it to InnoDB")
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &adapted, nil
}

// guessLabels takes a label that the server shows with "?" for the wanted one, if that would be shown so.
func guessLabels(shown, wanted []string) []string {
	const lastShown = 0xffff
	labels := slices.Clone(shown)
	for i := range min(len(shown), len(wanted)) {
		masked := strings.Map(func(r rune) rune {
			if r > lastShown {
				return '?'
			}
			return r
		}, wanted[i])
		if masked == shown[i] {
			labels[i] = wanted[i]
		}
	}
	return labels
}

// KeyNames returns the names of the key's columns.
func (t *Table) KeyNames() []string {
	names := make([]string, len(t.Key))
	for i, at := range t.Key {
		names[i] = t.Columns[at].Name
	}
	return names
}

func (c Column) describeType() string {
	if c.Collation != "" {
		return c.Type + " COLLATE " + c.Collation
	}
	return c.Type
}

// lossIn says how stored could fail to keep a value of c.
func (c Column) lossIn(stored Column) string {
	switch {
	case stored.Generated && !c.Generated:
		return "is generated, but the source's is not"
	case c.Generated && !stored.Generated:
		return "is not generated, but the source's is"
	case c.Nullable && !stored.Nullable:
		return "is NOT NULL, but the source allows NULL"
	case !c.FitsIn(stored):
		return "is " + stored.describeType() + ", which does not give back every value as it was"
	}
	return ""
}

// These character sets convert to utf8mb4 and back without loss. The number is the most bytes that one byte becomes.
var growthInUTF8 = map[string]int64{"ascii": 1, "latin1": 3, "utf8mb3": 1, "ucs2": 2, "utf16": 2, "utf16le": 2, "utf32": 1}

// FitsIn reports whether every value of c's type is a value of the other's too, so that no server changes it.
func (c Column) FitsIn(o Column) bool {
	signFits := c.Unsigned || !o.Unsigned
	switch {
	case c.Kind != o.Kind:
		return false
	case c.Kind == Int:
		from, to := dataTypeOf(c.DataType).bytes, dataTypeOf(o.DataType).bytes
		return signFits && (to > from || to == from && c.Unsigned == o.Unsigned)
	case c.Kind == Decimal:
		return signFits && o.Scale >= c.Scale && o.Length-int64(o.Scale) >= c.Length-int64(c.Scale)
	case c.Kind == Float:
		rounds := o.Length > 0 && (o.Length != c.Length || o.Scale != c.Scale || o.DataType != c.DataType)
		return signFits && !rounds && dataTypeOf(o.DataType).bytes >= dataTypeOf(c.DataType).bytes
	case c.Kind == Enum || c.Kind == Set:
		return len(o.Labels) >= len(c.Labels) && slices.Equal(o.Labels[:len(c.Labels)], c.Labels)
	case c.Kind == Text:
		return c.textFitsIn(o)
	case c.Kind == Binary:
		return c.binaryFitsIn(o)
	}
	return o.Length >= c.Length && o.Scale >= c.Scale
}

func (c Column) textFitsIn(o Column) bool {
	growth := int64(1)
	if c.Charset != o.Charset {
		growth = growthInUTF8[c.Charset]
		if growth == 0 || o.Charset != "utf8mb4" && (o.Charset != "utf8mb3" || c.Charset != "latin1" && c.Charset != "ascii") {
			return false
		}
	}
	const widestCharacter = 4
	// CHAR and VARCHAR count characters; the TEXT types count bytes.
	switch countsBytes := strings.HasSuffix(c.DataType, "text"); {
	case o.DataType == "char" && c.DataType != "char": // it drops trailing spaces
		return false
	case !strings.HasSuffix(o.DataType, "text"):
		return o.Length >= c.Length
	case countsBytes:
		return o.DataType == "longtext" || o.Length >= c.Length*growth
	case c.Charset == "latin1" || c.Charset == "ascii":
		return o.Length >= c.Length*growth
	}
	return o.Length >= c.Length*widestCharacter
}

func (c Column) binaryFitsIn(o Column) bool {
	switch {
	case o.DataType == "binary": // it pads
		return c.Length == o.Length && slices.Contains([]string{"binary", "uuid", "inet4", "inet6"}, c.DataType)
	case o.DataType == "varbinary" || strings.HasSuffix(o.DataType, "blob"):
		return c.Length > 0 && o.Length >= c.Length
	case o.DataType == "geometry":
		return c.Length == 0 && c.DataType != "varbinary" && c.DataType != "binary"
	}
	return c.DataType == o.DataType && o.Length >= c.Length
}

// indexOnKeyOf finds the unique index on exactly the columns of want's key, without which a write would not replace its row.
func (t *Table) indexOnKeyOf(want *Table) string {
	for _, index := range t.Indexes {
		if index.Unique && slices.EqualFunc(index.Parts, want.KeyNames(), func(p IndexPart, name string) bool { return p.Column == t.ColumnIndex(name) }) {
			return index.Name
		}
	}
	return ""
}

// keepsUnique reports whether any two rows of t differ in the nth index of actual.
func (t *Table) keepsUnique(actual *Table, n int) bool {
	parts := actual.Indexes[n].Parts
	for _, part := range parts {
		if part.Column < 0 {
			return t.hasIndexLike(actual, n)
		}
		// An extra column that is always NULL or always new never collides.
		if c := actual.Columns[part.Column]; t.ColumnIndex(c.Name) < 0 && (c.AutoIncrement || c.Nullable && c.Default == "" && !c.Generated) {
			return true
		}
	}
	uncovered := func(own IndexPart) bool {
		return own.Column < 0 || !slices.ContainsFunc(parts, func(part IndexPart) bool {
			column, stored := t.Columns[own.Column], actual.Columns[part.Column]
			return strings.EqualFold(column.Name, stored.Name) && tellsApart(stored.Collation, column.Collation) &&
				(part.Prefix == 0 || own.Prefix > 0 && part.Prefix >= own.Prefix)
		})
	}
	return slices.ContainsFunc(t.Indexes, func(own Index) bool { return own.Unique && !slices.ContainsFunc(own.Parts, uncovered) })
}

// hasIndexLike compares an index on expressions by its text.
func (t *Table) hasIndexLike(actual *Table, n int) bool {
	own, ownErr := t.outline()
	other, otherErr := actual.outline()
	if ownErr != nil || otherErr != nil {
		return false
	}
	parts := other.indexes[n].parts
	for _, c := range t.Columns {
		if at := actual.ColumnIndex(c.Name); at >= 0 && actual.Columns[at].Collation != c.Collation && mentions(words(slices.Clone(parts)...), c.Name) {
			return false
		}
	}
	return slices.ContainsFunc(own.indexes, func(index indexClause) bool { return index.kind == "UNIQUE" && slices.Equal(index.parts, parts) })
}

// tellsApart reports whether strings that differ under the source's collation differ under stored too.
func tellsApart(stored, source string) bool {
	countsSpaces := func(collation string) bool {
		return strings.Contains(collation, "_0900_") || strings.Contains(collation, "_nopad_")
	}
	return stored == source || strings.HasSuffix(stored, "_bin") && (countsSpaces(stored) || !countsSpaces(source))
}
