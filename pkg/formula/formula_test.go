package formula

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/schema"
)

var table = &schema.Table{Columns: []schema.Column{
	{Name: "id", Kind: schema.Int, Unsigned: true},
	{Name: "price", Kind: schema.Decimal, Scale: 20},
	{Name: "name", Kind: schema.Text, DataType: "char", Charset: "latin1", Length: 6},
	{Name: "state", Kind: schema.Enum, Labels: []string{"open", "done"}},
	{Name: "at", Kind: schema.DateTime, Scale: 3},
	{Name: "note", Kind: schema.Text, Charset: "utf8mb4", Nullable: true},
	{Name: "ratio", Kind: schema.Float},
	{Name: "doc", Kind: schema.JSON, DataType: "json"},
}}

var row = []schema.Value{
	[]byte("18446744073709551615"), []byte("0.10000000000000000001"), []byte("Caf\xe9"), []byte("2"),
	[]byte("2024-03-01 00:00:00.000"), nil, []byte("1.5e+03"), []byte("{}"),
}

func TestFilters(t *testing.T) {
	for source, want := range map[string]bool{
		`id == "18446744073709551615"`: true, `id > 9223372036854775807 && id % 10 == 5`: true,
		`price > 0.1`: true, `name == "Café" and price == 0.10000000000000000001`: true, `-price < -0.1`: true,
		`name == "café"`: false, `lower(name) startsWith "caf"`: true, `state in ["done", "lost"]`: true, `state not in ["done"]`: false,
		`at == "2024-03-01"`: true, `at < "2024-03-01 00:00:00.001"`: true, `ratio == 1500`: true,
		`note != "x"`: true, `note == nil`: true, `note < "x" || note contains ""`: false, `!(len(note) > 0)`: true,
	} {
		filter, err := Filter(source, table)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got, err := filter(row); got != want || err != nil {
			t.Errorf("%s = %v (%v), want %v", source, got, err, want)
		}
	}
}

func TestValuesAreExactOrRefused(t *testing.T) {
	for _, c := range []struct{ column, source, want string }{
		{"id", "div(id, 10) + 1", "1844674407370955162"},
		{"price", "price * 3 - 1", "-0.69999999999999999997"},
		{"price", "round(price + 0.005, 2)", "0.11000000000000000000"},
		{"name", `upper(right(name, 2)) + "€ "`, "F\xc9\x80"},
		{"note", `(note ?? name) + string(1.50 * 2)`, "Café3.00"},
		{"note", `left(name, 0)`, ""},
		{"note", `note + "x"`, "NULL"},
		{"state", `id > 0 ? "open" : state`, "1"},
		{"at", `date(at)`, "2024-03-01 00:00:00.000"},
		{"id", "price", "error: more than the column's 0 fraction digits"},
		{"id", "id % (id - id)", "error: division by zero"},
		{"id", "id / 2", "error: / can round"},
		{"id", "id + name", "error: needs a number"},
		{"id", "1e3", "error: plain digits"},
		{"id", "idd", `error: no column "idd"`},
		{"id", "now()", "error: no function now"},
		{"id", "id +", "error: unexpected token"},
		{"name", "note", "error: NOT NULL"},
		{"name", "name + name", "error: too long"},
		{"name", `"北"`, "error: cannot be converted"},
		{"note", "doc", "error: no single text"},
		{"at", `"2024-01-01 00:00:00.0001"`, "error: more precise"},
	} {
		var v schema.Value
		value, err := Value(c.source, table, &table.Columns[table.ColumnIndex(c.column)])
		if err == nil {
			v, err = value(row)
		}
		got := string(v)
		if v == nil {
			got = "NULL"
		}
		if cause, fails := strings.CutPrefix(c.want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), cause) || !fails && got != c.want {
			t.Errorf("%s = %s gives %q (%v), want %q", c.column, c.source, got, err, c.want)
		}
	}
}
