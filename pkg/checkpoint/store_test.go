package checkpoint

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(tables ...string) *Progress {
	p := &Progress{
		Sources: []Source{{Name: "old", Database: "shop", Position: binlog.Position{File: "binlog.000007", Offset: 5 << 30}}},
		Ledger:  Ledger{JobID: "j", Epoch: 3, Commits: map[string][]uint64{"dn0": {1, 1<<63 + 1}}},
	}
	for _, id := range tables {
		p.Tables = append(p.Tables, &Table{
			ID: id, Rule: "r", Input: router.Input{ID: id, Def: &schema.Table{Name: schema.Name{DB: "shop", Table: id}}},
			// An empty string is a key, and so are bytes that are not text.
			Copies: []*Cursor{{After: schema.Key{}.Append([]byte{}), Bound: schema.Key{}.Append([]byte{0xff, 0})}},
		})
	}
	return p
}

func saved(t *testing.T, p *Progress) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state", "job.db")
	s := must(Open(path))
	if err := errors.Join(s.Flow("f").Save(example("gone", "a")), s.Flow("f").Save(p), s.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(path string) (*Progress, error) {
	s, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	return s.Flow("f").Load()
}

func TestProgressSurvivesExactly(t *testing.T) {
	want := example("a", "b")
	want.Tables[0].Input.Def.Engine = "replaced"
	got := must(load(saved(t, want)))
	got.SavedAt = want.SavedAt
	if !reflect.DeepEqual(got, want) {
		t.Errorf("loaded %+v, want %+v", got, want)
	}
}

func TestAHeldFileCanOnlyBePeekedAt(t *testing.T) {
	path := saved(t, example("a"))
	holder := must(Open(path))
	defer func() { _ = holder.Close() }()
	if _, err := Open(path); !errors.Is(err, ErrLocked) {
		t.Errorf("second Open: %v", err)
	}
	copied := must(Peek(path))
	defer func() { _ = copied.Close() }()
	if p := must(copied.Flow("f").Load()); p.Ledger.Epoch != 3 {
		t.Errorf("peeked at %+v", p)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := saved(t, example("a"))
	s := must(Open(path))
	if err := errors.Join(Put(s, formatRecord, FormatVersion+1), s.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); fault.ExitCode(err) != fault.ExitHalt || !strings.Contains(err.Error(), "newer binsync") {
		t.Errorf("got %v", err)
	}
}

// Damage may hit nothing in use, or send bbolt back to the commit before, which is a checkpoint too.
func TestDamageIsNeverMisread(t *testing.T) {
	want := example("a", "b")
	path := saved(t, want)
	whole := must(os.ReadFile(path))
	random, refused := rand.New(rand.NewPCG(1, 1)), 0
	for range 200 {
		damaged := append([]byte(nil), whole...)
		page := random.IntN(8) * os.Getpagesize() % len(whole)
		damaged[page+random.IntN(600)] ^= byte(1 + random.IntN(255))
		if random.IntN(10) == 0 {
			damaged = damaged[:page+100]
		}
		path := filepath.Join(t.TempDir(), "job.db")
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := load(path)
		switch {
		case fault.ExitCode(err) == fault.ExitHalt:
			refused++
		case err != nil:
			t.Fatalf("not reported as damage: %v", err)
		case got != nil && !reflect.DeepEqual(got.Tables, want.Tables) && !reflect.DeepEqual(got.Tables, example("gone", "a").Tables):
			t.Fatalf("misread as %+v", got)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
