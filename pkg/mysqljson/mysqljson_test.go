package mysqljson

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"testing"
)

var stored = []struct{ name, binary, text, sql string }{
	{"empty", "", "null", "_utf8mb4'null'"},
	{"object", "0001000e000b0001000c0c0061" + "01" + "27", `{"a": "'"}`, `_utf8mb4'{"a": "\'"}'`},
	{"whole double", "0b0000000000000840", "3.0", "_utf8mb4'3.0'"},
	{"long double", "0b343333333333d33f", "0.30000000000000004", "CAST(0.30000000000000004e0 AS JSON)"},
	{"small unsigned", "0202000a00060700040100", "[7, true]", "CAST(JSON_ARRAY(CAST(7 AS UNSIGNED),CAST(_utf8mb4'true' AS JSON)) AS JSON)"},
	{"large signed", "090000000001000000", "4294967296", "CAST(4294967296 AS JSON)"},
	{"decimal", "0ff60403028232", "2.50", "CAST(2.50 AS JSON)"},
	{"blob", "0f0f0200fe", `"base64:type15:AP4="`, "CAST(_binary X'00fe' AS JSON)"},
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func decode(t *testing.T, binary string) []byte {
	t.Helper()
	doc, err := AppendBinary(nil, unhex(t, binary))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestBinaryToTextAndSQL(t *testing.T) {
	for _, c := range stored {
		t.Run(c.name, func(t *testing.T) {
			doc := decode(t, c.binary)
			sql, err := AppendSQL(nil, doc, 80402)
			if text := Text(nil, doc); string(text) != c.text || string(sql) != c.sql || err != nil {
				t.Errorf("got %s and %s (%v), want %s and %s", text, sql, err, c.text, c.sql)
			}
		})
	}
}

func TestComparableKeepsAllButTheKindOfBlob(t *testing.T) {
	equal := func(a, b string) bool {
		return bytes.Equal(Comparable(nil, decode(t, a)), Comparable(nil, decode(t, b)))
	}
	if !equal("0f0f0101", "0ffc0101") {
		t.Error("a VARBINARY differs from a BLOB of the same bytes")
	}
	for _, pair := range [][2]string{{"0f0f0101", "0f100101"}, {"0f0f0101", "0f0f0102"}, {"050700", "060700"}} {
		if equal(pair[0], pair[1]) {
			t.Errorf("%s equals %s", pair[0], pair[1])
		}
	}
}

func TestInexpressibleScalarsFail(t *testing.T) {
	const timestamp, year, hours32 = "0f07080000000000000000", "0f0d0432303230", "0f0b080000000000020000"
	for binary, version := range map[string]int{timestamp: 50720, year: 80402, hours32: 80402} {
		if sql, err := AppendSQL(nil, decode(t, binary), version); err == nil {
			t.Errorf("%s on %d gave %s", binary, version, sql)
		}
	}
}

func FuzzBinary(f *testing.F) {
	for _, c := range stored {
		f.Add(unhex(f, c.binary))
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		doc, err := AppendBinary(nil, binary)
		if err != nil {
			return
		}
		if text := Text(nil, doc); !json.Valid(text) {
			t.Fatalf("%q is not JSON", text)
		}
		_, _ = AppendSQL(nil, doc, 80402)
	})
}

// Whatever the answers, scanning gives a document that scans to itself and can be written.
func FuzzScanner(f *testing.F) {
	for _, c := range stored {
		f.Add([]byte(c.text), []byte("DECIMAL"))
	}
	f.Add([]byte(`{"": ["2031-03-04", 1e300, -0]}`), []byte("DATE"))
	f.Fuzz(func(t *testing.T, text, kind []byte) {
		_, _ = AppendSQL(nil, append(bytes.Clone(text), typedMark), 80402)
		var s Scanner
		typeOf := func(Path) []byte { return kind }
		doc, err := s.Append(nil, text, typeOf)
		if err != nil || !json.Valid(text) {
			return
		}
		shown := Text(nil, doc)
		again, err := s.Append(nil, shown, typeOf)
		if err != nil || !json.Valid(shown) || !bytes.Equal(Text(nil, again), shown) {
			t.Fatalf("%q became %q and then %q (%v)", text, doc, again, err)
		}
	})
}
