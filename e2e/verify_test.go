package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// verifyReport is the JSON form of verify's result.
type verifyReport struct {
	Rows, Differences, Repaired, Behind int
	Resumed                             bool
	Seconds                             float64
	File                                string
}

// runVerify requires an exit code, and returns the report and the lines of its file, in short and sorted.
func runVerify(t *testing.T, j *rig.Job, code int, args ...string) (report verifyReport, found []string) {
	t.Helper()
	j.Spawn(append([]string{"verify", "--json"}, args...)...).Expect(code).JSON(&report)
	if report.File == "" {
		return report, nil
	}
	content, err := os.ReadFile(report.File)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		var d struct {
			Kind, Table, Key, Target string
			BelongsOn                *struct{ Target string } `json:"belongs_on"`
			Columns                  []struct{ Column string }
		}
		if err := json.Unmarshal([]byte(line), &d); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		short := []string{d.Table, d.Key, d.Kind, d.Target}
		if d.BelongsOn != nil {
			short = append(short, "for", d.BelongsOn.Target)
		}
		for _, c := range d.Columns {
			short = append(short, c.Column)
		}
		found = append(found, strings.Join(short, " "))
	}
	slices.Sort(found)
	return report, found
}

// verifyFinds requires exactly these differences.
func verifyFinds(t *testing.T, j *rig.Job, args string, want ...string) verifyReport {
	t.Helper()
	code := 4
	if len(want) == 0 || strings.Contains(args, "--repair") {
		code = 0
	}
	report, found := runVerify(t, j, code, strings.Fields(args)...)
	want = slices.Sorted(slices.Values(want))
	if !slices.Equal(found, want) || report.Differences != len(want) {
		t.Fatalf("verify %s counted %d differences:\n got %q\nwant %q", args, report.Differences, found, want)
	}
	return report
}

type verifyStatus struct {
	Passed        bool
	Differences   int
	Unverified    []string `json:"unverified_tables"`
	ChangedKeys   int      `json:"changed_keys"`
	ChangedRanges int      `json:"changed_ranges"`
	RowsCompared  int      `json:"rows_compared"`
	RowsRepaired  int      `json:"rows_repaired"`
	Running       *struct{ Rows int }
}

func verifyStatusOf(j *rig.Job) verifyStatus {
	var report struct{ Verify verifyStatus }
	j.Run("status", "--json").JSON(&report)
	return report.Verify
}

const shardedByK = `- {name: t, shard: {column: k, function: mod}}`

// smallJob has rows 1 to n in table t, the even ones on dn0 and the odd ones on dn1.
func smallJob(t *testing.T, n int) *rig.Job {
	t.Helper()
	j := rig.New(t, rig.Options{})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL, a VARCHAR(20), b VARCHAR(20)); INSERT INTO t SELECT n, n, 'ab', 'c' FROM " + rig.Sequence(n))
	j.Tables = shardedByK
	return j
}

func TestVerifyDepthsAndOutput(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 20)
	j.Tuning["chunk_rows"] = "3"
	j.Run("verify").Expect(3, "has not been started")
	j.Once()
	j.Targets[0].Exec(`
		UPDATE t SET a = 'a', b = 'bc' WHERE id = 2; UPDATE t SET b = 'C' WHERE id = 4; DELETE FROM t WHERE id IN (6, 8);
		INSERT INTO t VALUES (-5, 0, '', ''), (1000, 0, '', ''), (3, 3, 'ab', 'c')`)
	j.Targets[1].Exec("INSERT INTO t VALUES (8, 8, 'ab', 'c'), (1000, 0, '', '')")
	placement := []string{
		"t id=6 missing dn0", "t id=-5 extra dn0", "t id=1000 extra dn0", "t id=1000 extra dn1",
		"t id=3 duplicated dn0 for dn1", "t id=8 misplaced dn1 for dn0",
	}
	all := append([]string{"t id=2 different dn0 a b", "t id=4 different dn0 b"}, placement...)
	verifyFinds(t, j, "--level count", placement...)
	verifyFinds(t, j, "--columns a", append([]string{"t id=2 different dn0 a"}, placement...)...)
	verifyFinds(t, j, "t", all...)
	shown := j.Run("verify").Expect(4, `t (id=4): different on dn0.t; b is "C", the source has "c"`, "8 differences", "--repair").Stdout()
	if summary := strings.Join(strings.Fields(shown), " "); !strings.Contains(summary, "t dn0 11 1 2 2 1 0 t dn1 12 0 1 0 0 1") {
		t.Errorf("wrong summary:\n%s", shown)
	}
	j.Run("verify", "--columns", "nope").Expect(2, `"nope"`)
	j.Run("verify", "nope").Expect(2, `"nope"`)
	j.Run("verify", "--level", "some").Expect(2, "full or count")

	if report := verifyFinds(t, j, "--repair", all...); report.Repaired != len(all) {
		t.Errorf("repaired %d", report.Repaired)
	}
	j.Same("t", rig.Mod("k"))
	if report := verifyFinds(t, j, ""); report.Rows != 20 || !verifyStatusOf(j).Passed {
		t.Errorf("after the repair: %+v, %+v", report, verifyStatusOf(j))
	}
	j.Targets[1].Exec("DROP TABLE t")
	j.Run("verify").Expect(4, "is gone from target dn1")
}

// Each change is one that a weak checksum, a collation or a lossy read would hide.
func TestVerifySeesSubtleChanges(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		j := rig.New(t, rig.Options{Pair: pair, Shards: 1})
		j.Source.Exec(`
			CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), n VARCHAR(9), f FLOAT, d DOUBLE, at TIMESTAMP(6) NULL, e ENUM('', 'x'),
				bits BIT(64), doc JSON, big LONGBLOB, doubled INT AS (id * 2) VIRTUAL);
			INSERT INTO t (id, s, n, f, d, at, e, bits, doc, big)
				SELECT n, CONCAT('v', n % 10), NULL, 16777215, 0.1, '2024-01-01 00:00:00.000001', '', 1 << 63, '{"a": 1}', REPEAT('x', 70000) FROM ` + rig.Sequence(14))
		j.Tables = "- {name: t}"
		j.Once()
		verifyFinds(t, j, "")
		var want []string
		for i, change := range []string{
			"s = 'v2'", "s = 'v1'", "s = 'V3'", "s = 'v4 '", "n = ''", "n = 'NULL'", "f = 16777214", "d = 0.10000000000000002",
			"at = '2024-01-01 00:00:00.000002'", "e = 'no such label'", "bits = bits + 1", `doc = '{"a": "1"}'`,
			"big = CONCAT(REPEAT('x', 69999), 'y')",
		} {
			j.Targets[0].Exec(fmt.Sprintf("SET sql_mode = ''; UPDATE t SET %s WHERE id = %d", change, i+1))
			want = append(want, fmt.Sprintf("t id=%d different dn0 %s", i+1, strings.Fields(change)[0]))
		}
		verifyFinds(t, j, "", want...)
		j.Run("verify").Expect(4, "big after byte 69989")
		verifyFinds(t, j, "--repair", want...)
		j.Same("t", rig.On(0))
	})
}

func TestVerifyFollowsEveryRule(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec(`
		CREATE TABLE orders (id INT PRIMARY KEY, k INT NOT NULL);
		CREATE TABLE items (id INT PRIMARY KEY, order_id INT NOT NULL, KEY (order_id));
		CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(9) CHARSET latin1);
		CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(9), secret INT, age INT NOT NULL);
		CREATE TABLE part_0 (id INT PRIMARY KEY, v INT);
		CREATE TABLE part_1 LIKE part_0;
		INSERT INTO orders VALUES (1, 0), (2, 1);
		INSERT INTO items VALUES (1, 1), (2, 2), (3, 99);
		INSERT INTO regions VALUES (1, 'é'), (2, '?');
		INSERT INTO people VALUES (1, 'a', 7, 30), (2, 'b', 7, 10), (3, 'c', 7, 40);
		INSERT INTO part_0 SELECT n * 7, n FROM ` + rig.Sequence(5) + `;
		INSERT INTO part_1 SELECT n, n FROM ` + rig.Sequence(60) + ` WHERE n % 7`)
	j.Targets[1].Create()
	j.Targets[1].Exec("CREATE TABLE regions (note INT DEFAULT 5, name VARCHAR(30) CHARSET utf8mb4, id BIGINT PRIMARY KEY)")
	j.Tuning["chunk_rows"] = "4"
	j.Tables = `
		- {name: orders, shard: {column: k, function: mod}, also: [{rename: by_id, shard: {column: id, function: mod}}]}
		- {name: items, parent: {table: orders, column: order_id, references: id}}
		- {name: regions, global: true}
		- name: people
		  rename: adults
		  targets: [dn0]
		  filter: age >= 18
		  columns: [{name: name, rename: called}, {name: secret, drop: true}, {name: half, expression: age * 0.25, type: "decimal(6,2)"}]
		- {name: parts, merge: ["part_*"], shard: {column: id, function: mod}}`
	j.Start()
	if report := verifyFinds(t, j, ""); report.Rows != 2+3+2+3+57 {
		t.Errorf("compared %d rows", report.Rows)
	}
	j.Targets[0].Exec(`
		DELETE FROM by_id; INSERT INTO items VALUES (2, 2); DELETE FROM regions WHERE id = 1; DELETE FROM parts WHERE id IN (14, 58);
		UPDATE adults SET called = 'x', half = 1 WHERE id = 1; INSERT INTO adults (id, called, age, half) VALUES (2, 'b', 10, 2.5)`)
	j.Targets[1].Exec("DELETE FROM items; UPDATE regions SET name = '中' WHERE id = 2; UPDATE parts SET v = 0 WHERE id = 33")
	verifyFinds(t, j, "people --columns name", "people id=1 different dn0 called", "people id=2 extra dn0")
	verifyFinds(t, j, "--repair",
		"orders id=2 missing dn0", "items id=2 misplaced dn0 for dn1", "regions id=1 missing dn0", "regions id=2 different dn1 name",
		"people id=1 different dn0 called half", "people id=2 extra dn0",
		"parts id=14 missing dn0", "parts id=58 missing dn0", "parts id=33 different dn1 v")
	verifyFinds(t, j, "")
	j.Targets[1].Expect("SELECT id, name FROM regions ORDER BY id", "1|é", "2|?")
	j.Targets[0].Expect("SELECT id, called, half FROM adults ORDER BY id", "1|a|7.50", "3|c|10.00")
}

func TestVerifyWithoutAStream(t *testing.T) {
	t.Parallel()
	j := smallJob(t, 10)
	j.Source.Exec(`CREATE TABLE child (id INT PRIMARY KEY, t_id INT, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
		INSERT INTO child VALUES (1, 1)`)
	j.Tables += "\n- {name: child, parent: {table: t, column: t_id, references: id}}"
	j.Once()
	j.Source.Exec("DELETE FROM t WHERE id = 1; UPDATE t SET a = 'new' WHERE id = 2; INSERT INTO t VALUES (11, 11, '', '')")
	j.Run("verify").Expect(3, "the source has moved on", "4 rows", "no differences")
	j.Targets[1].Expect("SELECT COUNT(*) FROM t WHERE id = 1", "1")
	if verifyStatusOf(j).Passed {
		t.Error("a verify that left rows unjudged counts as passed")
	}

	j.Source.Exec("SET sql_log_bin = 0; UPDATE t SET a = 'unlogged' WHERE id = 4")
	if report := verifyFinds(t, j, "", "t id=4 different dn0 a"); report.Behind != 4 {
		t.Errorf("%d rows are behind", report.Behind)
	}

	j.Start()
	j.Wait()
	j.Must("pause")
	j.Source.Exec("UPDATE t SET a = 'newer' WHERE id = 2")
	if report := verifyFinds(t, j, "", "t id=4 different dn0 a"); report.Behind != 1 {
		t.Errorf("%d rows are behind during the pause", report.Behind)
	}
	j.Run("verify", "--repair").Expect(3, "binsync resume")
	j.Must("resume")
	verifyFinds(t, j, "--repair", "t id=4 different dn0 a")
	j.Same("t", rig.Mod("k"))
}

// Neither a range of large rows, nor a trial of them, nor the rows past the source's last fit the memory.
func TestVerifyBeyondItsMemory(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL, body LONGBLOB); INSERT INTO t SELECT n, n, REPEAT('x', n * n * 200) FROM " + rig.Sequence(30))
	j.Tables, j.Tuning["memory"] = shardedByK, "1MiB"
	j.Start()
	verifyFinds(t, j, "")
	j.Targets[0].Exec("UPDATE t SET body = CONCAT(body, 'y'); INSERT INTO t SELECT 100 + n, 0, REPEAT('z', 100) FROM " + rig.Sequence(2500))
	var want []string
	for id := 2; id <= 30; id += 2 {
		want = append(want, fmt.Sprintf("t id=%d different dn0 body", id))
	}
	for id := 101; id <= 2600; id++ {
		want = append(want, fmt.Sprintf("t id=%d extra dn0", id))
	}
	verifyFinds(t, j, "", want...)
	verifyFinds(t, j, "--repair", want...)
	j.Same("t", rig.Mod("k"))
	if s := verifyStatusOf(j); !s.Passed {
		t.Errorf("after the repair: %+v", s)
	}
}

func TestVerifyTellsKeysApartByTheirBytes(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec(`CREATE TABLE t (name VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, k INT NOT NULL);
		INSERT INTO t VALUES ('', 0), ('a', 0), ('B', 1), ('c', 0), ('É', 0), ('_', 1), ('z', 0)`)
	j.Tables, j.Tuning["chunk_rows"] = shardedByK, "2"
	j.Start()
	verifyFinds(t, j, "")
	j.Targets[0].Exec("UPDATE t SET name = 'A' WHERE name = 'a'; UPDATE t SET name = 'z ' WHERE name = 'z'")
	verifyFinds(t, j, "--repair", `t name="a" missing dn0`, `t name="A" extra dn0`, `t name="z" missing dn0`, `t name="z " extra dn0`)
	j.Same("t", rig.Mod("k"))
}

func TestAColumnThatFollowsTheTimeZoneIsWarnedOf(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 1, Source: rig.Private(t, "", true, "--default-time-zone=+00:00")})
	j.Source.Exec(`CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED, twice INT AS (id * 2) STORED);
		SET time_zone = '+08:00'; INSERT INTO t (id, at) VALUES (1, '2030-01-02 03:00:00'), (2, '2030-01-02 12:00:00')`)
	j.Tables = "- {name: t}"
	var result struct{ Warnings []string }
	j.Run("check", "--json").Expect(0).JSON(&result)
	if all := strings.Join(result.Warnings, "\n"); !strings.Contains(all, "column day of table t") || strings.Contains(all, "twice") {
		t.Errorf("check warns of %q", all)
	}
	j.Once()
	verifyFinds(t, j, "", "t id=1 different dn0 day")
}

func TestAColumnThatFollowsTheTimeZoneIsRefusedOutsideUTC(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Shards: 1, Source: rig.Private(t, "", true, "--default-time-zone=+08:00")})
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED); INSERT INTO t (id, at) VALUES (1, '2030-01-02 03:00:00')")
	j.Tables = "- {name: t}"
	j.Run("run", "--once").Expect(3, "column day of table t", "ordinary column")
	j.Source.Exec("ALTER TABLE t MODIFY day DATE")
	j.Once()
	j.Targets[0].Expect("SELECT day FROM t", "2030-01-02")
}
