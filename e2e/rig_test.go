package e2e

import (
	"fmt"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb"
)

// Every other test trusts the comparison, so this one plants differences that it must find.
func TestComparisonFindsPlantedDifferences(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		j := rig.New(t, rig.Options{Pair: pair})
		const (
			schema = `CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), b VARCHAR(9), f FLOAT, e ENUM('', 'x'), j JSON, at TIMESTAMP NULL);`
			insert = `SET time_zone = '+00:00', sql_mode = ''; DELETE FROM t;
				INSERT INTO t VALUES (%d, 'ab', '', 16777215, '', JSON_ARRAY(DATE '2031-03-04', 1e0), '2031-01-01');`
		)
		j.Source.Exec(schema + fmt.Sprintf(insert, 2))
		for _, target := range j.Targets {
			target.Create()
			target.Exec(schema)
		}
		plants := map[string]int{
			"DO 0":                           0,
			"DELETE FROM t":                  1,
			"INSERT INTO t (id) VALUES (4)":  1,
			"UPDATE t SET a = 'a', b = 'b'":  2,
			"UPDATE t SET a = 'AB'":          2,
			"UPDATE t SET b = NULL":          2,
			"UPDATE t SET f = 16777214":      2,
			"UPDATE t SET e = 0":             2,
			"UPDATE t SET at = '2031-01-02'": 2,
		}
		if j.Source.Server.Binary.Version != localdb.MariaDB {
			plants["UPDATE t SET j = JSON_SET(j, '$[0]', '2031-03-04')"] = 2
			plants["UPDATE t SET j = NULL; UPDATE t SET j = JSON_ARRAY(DATE '2031-03-04', 1)"] = 2
		}
		for plant, want := range plants {
			j.Targets[0].Exec(fmt.Sprintf(insert, 2) + plant)
			if _, got := j.Diff("t", rig.Mod("id")); len(got) != want {
				t.Errorf("after %s: got %q, want %d differences", plant, got, want)
			}
		}

		j.Targets[0].Exec("DELETE FROM t")
		j.Targets[1].Exec(fmt.Sprintf(insert, 2))
		for place, want := range map[rig.Place]int{rig.Mod("id"): 2, rig.Global: 1, rig.On(1): 0, rig.Anywhere: 0} {
			if _, got := j.Diff("t", place); len(got) != want {
				t.Errorf("on dn1, placed by %q: got %q, want %d differences", place, got, want)
			}
		}
	})
}
