package rowimage

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

// Real servers check every current format in e2e/values. These are the rarer ones, and fuzzing seeds.
var samples = []struct {
	column schema.Column
	logged byte
	meta   uint16
	stored string
	want   string
}{
	{schema.Column{Kind: schema.Time}, mysql.MYSQL_TYPE_TIME, 0, "590a80", "-838:59:59"},
	{schema.Column{Kind: schema.DateTime}, mysql.MYSQL_TYPE_DATETIME, 0, "7787d105f15a0000", "9999-12-31 23:59:59"},
	{schema.Column{Kind: schema.Timestamp}, mysql.MYSQL_TYPE_TIMESTAMP, 0, "ffffff7f", "2038-01-19 03:14:07"},
	{schema.Column{Kind: schema.Time, Scale: 2}, mysql.MYSQL_TYPE_TIME2, 2, "7fffffe7", "-00:00:00.25"},
	{schema.Column{Kind: schema.Decimal, Scale: 2}, mysql.MYSQL_TYPE_NEWDECIMAL, 3<<8 | 2, "7dcd", "-2.50"},
	{schema.Column{Kind: schema.Int, DataType: "mediumint"}, mysql.MYSQL_TYPE_INT24, 0, "000080", "-8388608"},
	{schema.Column{Kind: schema.Float, DataType: "float"}, mysql.MYSQL_TYPE_FLOAT, 4, "0000003f", "5e-01"},
	{schema.Column{Kind: schema.Bit}, mysql.MYSQL_TYPE_BIT, 1<<8 | 1, "0105", "261"},
	{schema.Column{Kind: schema.Binary}, mysql.MYSQL_TYPE_STRING, 0xfe03, "017a", "z\x00\x00"},
	{schema.Column{Kind: schema.Binary}, typeBlobCompressed, 1, "0789034b4c4c0400", "aaa"},
	{schema.Column{Kind: schema.JSON}, mysql.MYSQL_TYPE_JSON, 4, "00000000", "null"},
}

func tableOf(c schema.Column) *schema.Table { return &schema.Table{Columns: []schema.Column{c}} }

func imageOf(t testing.TB, stored string) []byte {
	t.Helper()
	image, err := hex.DecodeString("00" + stored)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func TestSamplesDecodeAndShortOnesHalt(t *testing.T) {
	for _, s := range samples {
		d, err := NewDecoder(tableOf(s.column), []byte{s.logged}, []uint16{s.meta})
		if err != nil {
			t.Fatal(err)
		}
		image := imageOf(t, s.stored)
		row, used, err := d.Append(nil, image)
		if err != nil || used != len(image) || !bytes.Equal(row, schema.Row{}.Append([]byte(s.want))) {
			t.Errorf("%s gave %q after %d bytes (%v), want %q", s.stored, row, used, err, s.want)
		}
		if allocs := testing.AllocsPerRun(10, func() { _, _, _ = d.Append(row[:0], image) }); allocs > 0 && s.logged != typeBlobCompressed {
			t.Errorf("%s allocates", s.stored)
		}
		for n := range image {
			if _, _, err := d.Append(nil, image[:n]); fault.ExitCode(err) != fault.ExitHalt {
				t.Errorf("%d bytes of %s gave %v", n, s.stored, err)
			}
		}
	}
}

func TestTableMapMustFit(t *testing.T) {
	integer := tableOf(schema.Column{Kind: schema.Int, DataType: "int"})
	for name, c := range map[string]struct {
		def   *schema.Table
		types []byte
	}{
		"another size":      {integer, []byte{mysql.MYSQL_TYPE_LONGLONG}},
		"another kind":      {integer, []byte{mysql.MYSQL_TYPE_VARCHAR}},
		"another column":    {integer, []byte{mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG}},
		"MariaDB 5.3 times": {tableOf(schema.Column{Kind: schema.Time, Scale: 3}), []byte{mysql.MYSQL_TYPE_TIME}},
	} {
		if _, err := NewDecoder(c.def, c.types, make([]uint16, len(c.types))); fault.ExitCode(err) != fault.ExitHalt {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func FuzzAppend(f *testing.F) {
	for i, s := range samples {
		f.Add(uint8(i), s.logged, s.meta, imageOf(f, s.stored))
	}
	f.Fuzz(func(t *testing.T, sample, logged uint8, meta uint16, image []byte) {
		d, err := NewDecoder(tableOf(samples[int(sample)%len(samples)].column), []byte{logged}, []uint16{meta})
		if err != nil {
			return
		}
		row, used, err := d.Append(nil, image)
		if err == nil && (used > len(image) || len(row.Split(nil)) != 1) {
			t.Fatalf("%x gave %q after %d bytes", image, row, used)
		}
	})
}
