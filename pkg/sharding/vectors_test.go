package sharding

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
)

// vector is a key and the place that a middleware's own code gave it.
type vector struct {
	System, Function, Version string
	Params                    map[string]json.RawMessage
	Key                       *string
	KeyType                   string `json:"key_type"`
	Expect                    json.RawMessage
	ExpectTarget              string `json:"expect_target"`
	ExpectSlot                *int   `json:"expect_slot"`
}

func TestSharedVectors(t *testing.T) {
	dir := os.Getenv("BINSYNC_SHARED")
	if dir == "" {
		t.Skip("make test-shared runs this test")
	}
	for _, file := range []string{"vectors-upstream.json", "vectors-executed.json"} {
		var vectors []vector
		data, err := os.ReadFile(filepath.Join(dir, "routing", file))
		if err == nil {
			err = json.Unmarshal(data, &vectors)
		}
		if err != nil || len(vectors) == 0 {
			t.Fatalf("%s has no vectors: %v", file, err)
		}
		for _, v := range vectors {
			want := strings.Trim(string(v.Expect), `"`)
			if v.ExpectTarget != "" {
				want = v.ExpectTarget
			}
			if got, err := v.run(t); err != nil && want != "error" || err == nil && got != want {
				t.Errorf("%s %s %s, %s key %q: got %s (%v), want %s", v.Function, v.Version, v.Params, v.KeyType, v.key(), got, err, want)
			}
		}
		t.Logf("%s: %d vectors", file, len(vectors))
	}
}

func (v vector) key() []byte {
	if v.Key == nil {
		return nil
	}
	return []byte(*v.Key)
}

func (v vector) spec(t *testing.T) *config.Shard {
	spec := &config.Shard{Function: v.System + "." + v.Function, Column: "k", Properties: map[string]string{}}
	for name, raw := range v.Params {
		var text string
		var err error
		if raw[0] == '[' {
			err = json.Unmarshal(raw, &spec.Lines)
		} else if err = json.Unmarshal(raw, &text); name == "column" {
			spec.Column = text
		} else {
			spec.Properties[name] = text
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return spec
}

func (v vector) run(t *testing.T) (string, error) {
	spec, column := v.spec(t), &schema.Column{Kind: schema.Text, Charset: "utf8mb4"}
	switch v.System {
	case "vitess":
		return v.runVitess(spec)
	case "shardingsphere":
		spec.KeyType = v.KeyType
		choices := sphereTables(spec.Properties)
		f, err := New(spec, column, choices)
		if err != nil {
			return "", err
		}
		i, err := f.Place(v.key())
		return choices.names[i], err
	}
	// The vectors hold keys as the function receives them, so Mycat's trimming is left out.
	if spec.Version = v.Version; v.Version == "" {
		spec.Version = MycatVersion
	}
	s := newSetup(spec, column, plainTables)
	f := definitions[spec.Function].build(s)
	if err := s.finish(); err != nil {
		t.Fatalf("%s %s: %v", v.Function, v.Params, err)
	}
	if slot, _ := crcSlot(v.key()); v.ExpectSlot != nil && slot != *v.ExpectSlot {
		t.Errorf("key %q has slot %d, want %d", v.key(), slot, *v.ExpectSlot)
	}
	i, err := within(1<<31, f)(v.key())
	return strconv.Itoa(i), err
}

func (v vector) runVitess(spec *config.Shard) (string, error) {
	if v.Function == "keyrange" {
		id, err := strconv.ParseUint(*v.Key, 16, 64)
		if r, ok := parseKeyRange(spec.Lines[0]); !ok || !r.holds(id) {
			return "", errUncovered
		}
		return "0", err
	}
	column := &schema.Column{Kind: schema.Binary}
	if strings.HasSuffix(v.KeyType, "int64") {
		column = &schema.Column{Kind: schema.Int, Unsigned: v.KeyType == "uint64"}
	}
	build := map[string]func(*setup) vindex{"hash": vitessHash, "xxhash": vitessXXHash}[v.Function]
	id, err := build(newSetup(spec, column, plainTables))(v.key())
	return fmt.Sprintf("%016x", id), err
}

var plainTables, paddedTables = numberedChoices("t_order_%d", 1100), numberedChoices("t_order_%02d", 100)

// sphereTables has a table for every result, so that only the function can refuse a key.
func sphereTables(properties map[string]string) Choices {
	pattern := properties["sharding-suffix-pattern"]
	if pattern == "" {
		if properties["zero-padding"] == "true" || strings.Contains(properties["algorithm-expression"], "%02d") {
			return paddedTables
		}
		return plainTables
	}
	layout := strings.NewReplacer("yyyy", "2006", "MM", "01", "QQ", "01", "dd", "02", "HH", "15").Replace(pattern)
	from, to, stride := 2015, 2031, 24*time.Hour
	if strings.Contains(pattern, "dd") {
		from, to = 2021, 2025
	}
	if strings.Contains(pattern, "HH") {
		from, stride = 2024, 3*time.Hour
	}
	var names [][]string
	for at := time.Date(from, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < to; at = at.Add(stride) {
		if name := "t_order_" + at.Format(layout); len(names) == 0 || names[len(names)-1][0] != name {
			names = append(names, []string{name})
		}
	}
	return NewChoices(names)
}
