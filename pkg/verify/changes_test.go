package verify

import (
	"math/big"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/binsync/binsync/pkg/schema"
)

func keyed(column schema.Column) *changes {
	return newChanges(&schema.Table{Columns: []schema.Column{column}, Key: []int{0}})
}

func key(text string) schema.Key { return schema.Key(nil).Append([]byte(text)) }

func number(k schema.Key) *big.Int {
	digits, _ := k.Next()
	n, _ := new(big.Int).SetString(string(digits), 10)
	return n
}

func spansHold(spans []span, k schema.Key) bool {
	return slices.ContainsFunc(spans, func(s span) bool {
		return (s.after == nil || number(k).Cmp(number(s.after)) > 0) && (s.through == nil || number(k).Cmp(number(s.through)) <= 0)
	})
}

func drawKey(t *rapid.T, unsigned bool) schema.Key {
	if unsigned {
		return key(strconv.FormatUint(rapid.Uint64().Draw(t, "key"), 10))
	}
	return key(strconv.FormatInt(rapid.Int64().Draw(t, "key"), 10))
}

// Whatever overflows and overlapping checks come between, a change is listed or in a span until a
// check that began after it has ended.
func TestNoChangeIsForgottenBeforeItsCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unsigned := rapid.Bool().Draw(t, "unsigned")
		c := keyed(schema.Column{Kind: schema.Int, Unsigned: unsigned})
		log := changeLog{tables: map[string]*changes{"t": c}, budget: 300, now: 1}
		type started struct {
			upTo  stamp
			keys  []schema.Key
			spans []span
			scans bool
		}
		var checks []started
		owed := map[string]stamp{}
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				k := drawKey(t, unsigned)
				log.add(c, k)
				owed[string(k)] = log.now
			},
			"coarsen": func(*rapid.T) {
				if c.shift < 54 {
					c.coarsen()
				}
			},
			"start": func(t *rapid.T) {
				checks = append(checks, started{log.now, c.list(), c.lostSpans(), rapid.Bool().Draw(t, "scans")})
				log.now++
			},
			"finish": func(t *rapid.T) {
				if len(checks) == 0 {
					return
				}
				at := rapid.IntRange(0, len(checks)-1).Draw(t, "check")
				done := checks[at]
				checks = slices.Delete(checks, at, at+1)
				for k, changed := range owed {
					if changed <= done.upTo && (setOf(done.keys)[k] || done.scans && spansHold(done.spans, schema.Key(k))) {
						delete(owed, k)
					}
				}
				log.checked(c, done.upTo, done.scans)
			},
			"": func(t *rapid.T) {
				for k := range owed {
					if !setOf(c.list())[k] && !spansHold(c.lostSpans(), schema.Key(k)) {
						t.Fatalf("key %s is forgotten", number(schema.Key(k)))
					}
				}
				if log.bytes > log.budget || log.bytes != c.bytes {
					t.Fatalf("%d bytes are held and %d counted", c.bytes, log.bytes)
				}
			},
		})
	})
}

func TestAnOverflowLeavesOnlyTheChangedRanges(t *testing.T) {
	c := keyed(schema.Column{Kind: schema.Int})
	for _, k := range []string{"-1", "5", "1000000"} {
		c.add(key(k), 1)
	}
	c.overflow()
	var got []string
	for _, s := range c.lostSpans() {
		got = append(got, number(s.after).String(), number(s.through).String())
	}
	if want := []string{"-16385", "16383", "999423", "1015807"}; !slices.Equal(got, want) {
		t.Errorf("got bounds %v, want %v", got, want)
	}
	if c.checked(1, true); len(c.blocks) > 0 {
		t.Errorf("%d blocks are left after their scan", len(c.blocks))
	}
}

func TestScatteredKeysTakeFewBlocks(t *testing.T) {
	c := keyed(schema.Column{Kind: schema.Int})
	for n := range int64(100_000) {
		c.add(key(strconv.FormatInt(n<<40, 10)), 1)
	}
	if len(c.blocks) > mostBlocks {
		t.Errorf("%d blocks", len(c.blocks))
	}
}

func TestAnOverflowOfTextKeysLeavesTheWholeTable(t *testing.T) {
	c := keyed(schema.Column{Kind: schema.Text})
	c.add(key("12"), 1)
	c.overflow()
	if spans := c.lostSpans(); len(spans) != 1 || spans[0].after != nil || spans[0].through != nil {
		t.Errorf("got %v", spans)
	}
}
