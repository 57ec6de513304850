package schema_test

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// Each step alters one table by a statement and its twin by the difference. They must end the same, in place.
func TestChangeLeadsToTheSameTable(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		source, target := newDatabase(t, srv), newDatabase(t, srv)
		source.exec(parentTable, "CREATE TABLE $.t (id int PRIMARY KEY, a int, b int, c int, d varchar(5), KEY k (a, b)) CHARSET latin1")
		target.exec(parentTable)
		options := func(def *schema.Table) schema.CreateOptions {
			moved := must(def.WithParent(source.table("p"), target.table("p"), nil))
			return schema.CreateOptions{Name: target.table("t"), Server: target.server, ForeignKeys: moved.ForeignKeys}
		}
		before := source.load("t")
		target.create(before, "t", options(before))
		for _, d := range []database{source, target} {
			d.exec("INSERT INTO $.t VALUES (1, 2, 3, 4, 'é'), (15, 5, 6, 7, 'x'), (25, 8, 9, 10, 'y')")
		}
		hide, show := "ALTER INDEX k INVISIBLE", "ALTER INDEX k VISIBLE"
		if source.server.MariaDB {
			hide, show = "ALTER INDEX k IGNORED", "ALTER INDEX k NOT IGNORED"
		} else if source.server.Number < 80000 {
			hide, show = "FORCE", "FORCE"
		}
		for _, step := range []struct{ clauses, efficient string }{
			{"ADD e int DEFAULT 1, ADD f int DEFAULT 2 FIRST, ADD g int DEFAULT 3 AFTER a", ""},
			{"MODIFY c int FIRST, MODIFY d varchar(9) AFTER c, ADD h int AFTER d", ""},
			{"CHANGE a b int, CHANGE b a bigint", ""},
			{"DROP e, ADD e char(2) DEFAULT 'n', CHANGE f F2 int, DROP g", ""},
			{"DROP a, ADD UNIQUE u (c, id), COMMENT 'x', ROW_FORMAT COMPACT", ""},
			{hide, ""},
			{show, ""},
			{"RENAME INDEX u TO v, COMMENT ''", "RENAME INDEX"},
			{"DROP KEY k, ADD KEY k (c), CONVERT TO CHARACTER SET utf8mb4", ""},
			{"ADD CONSTRAINT fk FOREIGN KEY (h) REFERENCES $.p (id) ON DELETE SET NULL, ADD CONSTRAINT positive CHECK (id > 0)", ""},
			{"CHANGE h parent int", ""},
			{"ADD twice int AS (c * 2) STORED", ""},
			{"DROP FOREIGN KEY fk", ""},
			{"PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (30))", ""},
			{"ADD PARTITION (PARTITION rest VALUES LESS THAN MAXVALUE)", "ADD PARTITION"},
			{"REORGANIZE PARTITION p1 INTO (PARTITION low VALUES LESS THAN (20), PARTITION p1 VALUES LESS THAN (30))", "REORGANIZE"},
			{"DROP PARTITION p0", "DROP PARTITION"},
			{"TRUNCATE PARTITION low", "TRUNCATE PARTITION"},
			{"PARTITION BY HASH (id) PARTITIONS 2", ""},
			{"REMOVE PARTITIONING", ""},
		} {
			statement := "ALTER TABLE $.t " + step.clauses
			source.exec(statement)
			after, details := source.load("t"), must(sqlscan.Scan([]byte(statement), "", sqlscan.Mode{})).Alter
			change := schema.Change{Before: before, After: after, Renamed: details.RenamedColumns, Dropped: details.DroppedColumns, Emptied: details.EmptiedPartitions}
			var ran []string
			// The second attempt is what follows a crash.
			for attempt := 0; attempt == 0 || attempt == 1 && !change.ReusesNames(); attempt++ {
				a := must(change.On(target.load("t"), options(before), options(after)))
				for _, statement := range []string{a.Release, a.Alter, a.Partitions, a.Constrain} {
					if ran = append(ran, statement); statement != "" {
						target.exec(statement)
					}
				}
			}
			if got := strings.ReplaceAll(target.load("t").Create, target.name, source.name); got != after.Create || !strings.Contains(strings.Join(ran, ""), step.efficient) {
				t.Fatalf("%s became\n%s\nwhich gave\n%s\nand not\n%s", step.clauses, ran, got, after.Create)
			}
			rows := allRows(after)
			if got, want := target.value(rows), source.value(rows); got != want {
				t.Fatalf("%s left the rows %s, want %s", step.clauses, got, want)
			}
			before = after
		}
	})
}

func allRows(def *schema.Table) string {
	var columns []string
	for _, column := range def.Columns {
		columns = append(columns, "QUOTE("+column.Name+")")
	}
	return "SELECT GROUP_CONCAT(CONCAT_WS(' ', " + strings.Join(columns, ", ") + ") ORDER BY id) FROM $.t"
}
