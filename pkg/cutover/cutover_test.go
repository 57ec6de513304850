package cutover

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/binsync/binsync/pkg/binlog"
	"github.com/binsync/binsync/pkg/schema"
)

func TestFencedNamesFitAndStayDistinct(t *testing.T) {
	seen := map[schema.Name]bool{}
	for length := range 64 {
		for _, last := range []string{"a", "b"} {
			name := fenced(schema.Name{DB: "shop", Table: strings.Repeat("é", length) + last})
			if seen[name] || utf8.RuneCountInString(name.Table+"_ibfk_100") > 64 || !utf8.ValidString(name.Table) {
				t.Errorf("%s is taken, too long or cut inside a letter", name)
			}
			seen[name] = true
		}
	}
}

func TestOnlyTheFencesOwnStatementsAreHidden(t *testing.T) {
	names := []schema.Name{{DB: "shop", Table: "a`b"}, {DB: "shop", Table: strings.Repeat("x", 64)}}
	for sql, want := range map[string]bool{
		fenceSQL(names):                               true,
		liftSQL(names):                                true,
		"rename table _binsync_fenced_t to t":         true,
		ownMark + "ALTER TABLE t AUTO_INCREMENT = 7":  true,
		"RENAME TABLE _binsync_fenced_t TO u":         false,
		"RENAME TABLE t TO _binsync_fenced_t, u TO t": false,
		"DROP TABLE t, _binsync_fenced_t":             false,
		"ALTER TABLE t AUTO_INCREMENT = 7":            false,
	} {
		if got := own(&binlog.Statement{SQL: []byte(sql), Database: "shop"}); got != want {
			t.Errorf("%s: hidden is %t", sql, got)
		}
	}
}

func TestSequencesMeetExactlyIfTheyShareAnID(t *testing.T) {
	var all []sequence
	for step := range int64(6) {
		for offset := range step + 1 {
			all = append(all, sequence{step + 1, offset + 1})
		}
	}
	for _, a := range all {
		for _, b := range all {
			shared := false
			for id := a.offset; id < 100; id += a.step {
				shared = shared || id >= b.offset && (id-b.offset)%b.step == 0
			}
			if a.meets(b) != shared {
				t.Errorf("%v and %v: meets is %t", a, b, !shared)
			}
		}
	}
}
