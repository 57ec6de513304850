package sharding

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
)

// Whatever an expression, a date pattern or a map file says, a key gets one of the choices or an error.
func FuzzSettings(f *testing.F) {
	f.Add("t_${Math.abs(k.hashCode()) % 4}", "abc")
	f.Add("t_${k > 3 ? k.intdiv(2) & 3 : k % 4}", "-7")
	f.Add("yyyy-MM-dd", "2024-02-30")
	f.Add("0-200M=0\n# note\n200M1-400M=1", "2000001")
	f.Add("-3:", "a😀")
	f.Fuzz(func(t *testing.T, text, key string) {
		const count = 4
		lines := strings.Split(text, "\n")
		for _, spec := range []config.Shard{
			{Function: "shardingsphere.INLINE", KeyType: "String", Properties: map[string]string{"algorithm-expression": text}},
			{Function: "shardingsphere.INLINE", KeyType: "Long", Properties: map[string]string{"algorithm-expression": text}},
			{Function: "shardingsphere.INTERVAL", KeyType: "String", Properties: map[string]string{
				"datetime-pattern": text, "datetime-lower": key, "datetime-upper": key, "sharding-suffix-pattern": "M",
			}},
			{Function: "mycat.PartitionByMonth", Properties: map[string]string{"dateFormat": text}},
			{Function: "mycat.PartitionByString", Properties: map[string]string{"partitionCount": "4", "partitionLength": "256", "hashSlice": text}},
			{Function: "mycat.AutoPartitionByLong", Lines: lines},
			{Function: "mycat.PartitionByRangeMod", Lines: lines},
			{Function: "mycat.PartitionByFileMap", Lines: lines},
			{Function: "mycat.PartitionByCRC32PreSlot", Lines: lines},
		} {
			spec.Column = "k"
			column := &schema.Column{Name: "k", Kind: schema.Text, DataType: "varchar", Charset: "utf8mb4"}
			function, err := New(&spec, column, numberedChoices("t_%d", count))
			if err != nil {
				continue
			}
			if at, err := function.Place([]byte(key)); err == nil && (at < 0 || at >= count) {
				t.Errorf("%s with %q puts %q at %d", spec.Function, text, key, at)
			}
		}
	})
}
