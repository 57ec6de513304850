package sharding

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
)

var (
	bigint    = schema.Column{Name: "k", Kind: schema.Int, DataType: "bigint"}
	integer   = schema.Column{Name: "k", Kind: schema.Int, DataType: "int"}
	unsigned  = schema.Column{Name: "k", Kind: schema.Int, DataType: "bigint", Unsigned: true}
	money     = schema.Column{Name: "k", Kind: schema.Decimal, Scale: 2}
	varchar   = schema.Column{Name: "k", Kind: schema.Text, Charset: "utf8mb4"}
	latin1    = schema.Column{Name: "k", Kind: schema.Text, Charset: "latin1"}
	gbk       = schema.Column{Name: "k", Kind: schema.Text, Charset: "gbk"}
	enum      = schema.Column{Name: "k", Kind: schema.Enum, Labels: []string{"2", "1"}}
	datetime  = schema.Column{Name: "k", Kind: schema.DateTime}
	timestamp = schema.Column{Name: "k", Kind: schema.Timestamp}
)

func numberedChoices(format string, count int) Choices {
	names := make([][]string, count)
	for i := range names {
		names[i] = []string{fmt.Sprintf(format, i)}
	}
	return NewChoices(names)
}

func bind(t *testing.T, settings string, column schema.Column, count int) (Function, error) {
	t.Helper()
	spec := config.Shard{Column: "k"}
	if err := yaml.Unmarshal([]byte("{function: "+settings+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	return New(&spec, &column, numberedChoices("t%d", count))
}

func inline(expression string) string {
	return `shardingsphere.INLINE, properties: {algorithm-expression: "t${` + expression + `}"}`
}

const noPlace = -1

func TestPlaces(t *testing.T) {
	type keys map[string]int
	for _, c := range []struct {
		settings string
		column   schema.Column
		keys     keys
	}{
		{"mod", bigint, keys{"6": 2, "-1": 3, "-9223372036854775808": 0, "NULL": noPlace}},
		{"mod", unsigned, keys{"18446744073709551615": 3}},
		{"mod, default: t1", varchar, keys{"007": 3, "x": 1, "": 1, "NULL": 1}},
		{"hash", varchar, keys{"123456789": 0xcbf43926 % 4, "": 0}},
		{"range, ranges: [{from: 10, target: t2}, {below: -1.5, target: t0}, {from: 0, below: 10, target: t1}]", money,
			keys{"-1.51": 0, "-1.50": noPlace, "0.00": 1, "9.99": 1, "10.00": 2, "100.00": 2}},
		{"range, ranges: [{below: 2024-01-01, target: t0}, {from: 2024-01-01, target: t1}]", datetime,
			keys{"0000-00-00 00:00:00": 0, "2023-12-31 23:59:59": 0, "2024-01-01 00:00:00": 1}},
		{"map, map: [{values: [007, 9], target: t3}]", bigint, keys{"7": 3, "8": noPlace}},
		{"map, map: [{values: [é€, ''], target: t1}]", latin1, keys{"\xe9\x80": 1, "": 1, "\xc9\x80": noPlace}},
		{"map, map: [{values: [北京], target: t2}]", gbk, keys{"\xb1\xb1\xbe\xa9": 2}},
		{"map, map: [{values: [1], target: t1}, {values: [2], target: t2}]", enum, keys{"1": 2, "2": 1, "0": noPlace}},
		{"month, start: 2024-11-01", datetime, keys{"2025-01-31 23:59:59": 2, "2024-10-31 00:00:00": noPlace, "2025-03-01 00:00:00": noPlace}},
		{"day, start: 2024-01-01, cycle: true", datetime, keys{"2024-01-06 10:00:00": 1, "2023-12-31 23:00:00": 3, "0000-00-00 00:00:00": noPlace}},
		{"day, start: 2024-01-01, time_zone: Asia/Shanghai", timestamp, keys{"2024-01-01 15:59:59": 0, "2024-01-01 16:00:00": 1}},
		{"interval, every: 10 days, start: 2024-01-01", datetime, keys{"2024-01-10 23:59:59": 0, "2024-01-11 00:00:00": 1}},
		{"mycat.PartitionByMod", varchar, keys{"-1": 1, "a": 97 % 4, " '6' ": 2, "１３": 1, "  ": 0}},
		{"mycat.PartitionByMod, version: 1.6.7.5", varchar, keys{"a": noPlace}},
		{"mycat.PartitionByLong, version: 1.6.7.3, properties: {partitionCount: 4, partitionLength: 256}", bigint, keys{"-1": 3, "256": 1}},
		{"mycat.PartitionByLong, version: 1.6.7.4, properties: {partitionCount: 4, partitionLength: 256}", bigint, keys{"-1": 0, "256": 1}},
		{"mycat.AutoPartitionByLong, lines: [0-1M=0, 1M-2M5=3]", bigint, keys{"10000": 0, "20005": 3, "20006": noPlace}},
		// Daylight saving makes 1 April an hour short of 91 days after 1 January.
		{"mycat.PartitionByDate, time_zone: Europe/Berlin, properties: {sBeginDate: 2024-01-01, sPartionDay: 91}", datetime,
			keys{"2024-04-01 12:00:00": 0, "2024-04-02 00:00:00": 1}},
		{"shardingsphere.MOD", bigint, keys{"-1": 3}},
		{"shardingsphere.HASH_MOD", integer, keys{"-1": 1}},
		{"shardingsphere.HASH_MOD", bigint, keys{"-1": 0}},
		{"shardingsphere.HASH_MOD, key_type: String", bigint, keys{"10": (49*31 + 48) % 4}},
		{inline("k % 4"), bigint, keys{"7": 3, "-1": noPlace}},
		{inline("k >> 1 + 1 & 2 | 1"), bigint, keys{"8": 3, "4": 1}},
		{inline("(k * 2L).intdiv(2147483647)"), integer, keys{"2147483647": 2}},
		{inline("k > 5 && k < 9 ? 1 : 0"), bigint, keys{"6": 1, "9": 0}},
		{inline("k.substring(k.length() - 2, k.length() - 1).toInteger() % 4"), varchar, keys{"ab79": 3, "1": noPlace}},
		{"vitess.xxhash, properties: {shards: '-40,40-80,80-f0,f0-'}", varchar, keys{"NULL": 2, "": 2}},
	} {
		f, err := bind(t, c.settings, c.column, 4)
		if err != nil {
			t.Errorf("%s: %v", c.settings, err)
			continue
		}
		for key, want := range c.keys {
			value := []byte(key)
			if key == "NULL" {
				value = nil
			}
			if got, err := f.Place(value); (err != nil) != (want == noPlace) || err == nil && got != want {
				t.Errorf("%s of %q = %d (%v), want %d", c.settings, key, got, err, want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for settings, want := range map[string]string{
		"modulo":                                 `no function "modulo"`,
		"mod, default: t9":                       `"t9" is not one of t0, t1`,
		"mod, start: 2024-01-01":                 "takes no start",
		"mod, time_zone: Mars/Base":              "neither a zone",
		"month, start: 2024-01-01":               "needs dates",
		"map, map: [{values: [x], target: t0}]":  `"x" is not a number`,
		"mycat.PartitionByMod, version: 2.0":     "not a Mycat 1.6 release",
		"mycat.PartitionByLong":                  "needs a version",
		"mycat.AutoPartitionByLong, lines: [x=]": "not a bound",

		"map, map: [{values: [1, 01], target: t0}]":                           "twice",
		"range, ranges: [{below: 5, target: t0}, {from: 4, target: t1}]":      "overlaps",
		"mycat.PartitionByMod, properties: {count: 5}":                        "only 4 to choose from",
		"mycat.PartitionByMod, properties: {cuont: 4}":                        "no property cuont",
		"mycat.PartitionByMonth, properties: {dateFormat: dd MMM yy}":         "MMM is not supported",
		"vitess.hash, properties: {shards: '-40,40-80,90-c0,c0-'}":            "must cover",
		"shardingsphere.INLINE, properties: {algorithm-expression: 't$k'}":    "outside the Groovy",
		"shardingsphere.INLINE, properties: {algorithm-expression: 't${1}'}":  "does not use column k",
		"shardingsphere.INLINE, properties: {algorithm-expression: 't${id}'}": "only variable",

		inline("k ^ 1"): "outside", inline("k >>> 1"): "outside", inline("k << 1"): "outside", inline("k % 010"): "outside",
		inline("k and 1"): "outside", inline("(int) k"): "outside", inline("k.mod(4)"): "outside", inline("k * 1.5"): "outside",
		inline("String.format('%x', k)"): "outside",
	} {
		if _, err := bind(t, settings, bigint, 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestConsistentHashMovesKeysOnlyToTheNewShard(t *testing.T) {
	four, _ := bind(t, "consistent_hash", bigint, 4)
	five, _ := bind(t, "consistent_hash", bigint, 5)
	moved := 0
	for k := range 10000 {
		before, _ := four.Place([]byte(strconv.Itoa(k)))
		after, _ := five.Place([]byte(strconv.Itoa(k)))
		if after == 4 {
			moved++
		} else if after != before {
			t.Fatalf("key %d moved from %d to %d", k, before, after)
		}
	}
	if moved < 1800 || moved > 2200 {
		t.Errorf("%d of 10000 keys moved, want about a fifth", moved)
	}
}

func TestCommonFunctionsDoNotAllocate(t *testing.T) {
	key := []byte("1594642343748886528")
	for _, settings := range []string{
		"mod", "hash", "consistent_hash", "range, ranges: [{from: 0, target: t0}]", "mycat.PartitionByMod",
		"mycat.PartitionByHashMod", "shardingsphere.MOD", "shardingsphere.HASH_MOD", inline("(k >> 22) % 4 == 0 ? 0 : 1"),
	} {
		f, err := bind(t, settings, bigint, 4)
		if err != nil {
			t.Fatal(err)
		}
		if n := testing.AllocsPerRun(10, func() { _, _ = f.Place(key) }); n > 0 {
			t.Errorf("%s allocates %v times for a key", settings, n)
		}
	}
}
