package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb"
)

// ordersJob is a sound job with four rows to shard.
func ordersJob(t *testing.T, o rig.Options) *rig.Job {
	t.Helper()
	j := rig.New(t, o)
	j.Source.Exec(`CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT NOT NULL, note VARCHAR(20));
		INSERT INTO orders VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c'), (4, 4, 'd')`)
	j.Tables = "- {name: orders, shard: {column: customer_id, function: mod}}"
	return j
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

// footprint describes everything that a refused start must leave as it was.
func footprint(j *rig.Job) string {
	entries, err := os.ReadDir(j.StateDir())
	var text strings.Builder
	fmt.Fprint(&text, "state:", len(entries), err == nil)
	for _, db := range append([]*rig.DB{j.Source}, j.Targets...) {
		fmt.Fprint(&text, " ", db.Name, db.Exists())
		for _, table := range db.Tables() {
			fmt.Fprint(&text, db.Rows("CHECKSUM TABLE "+table))
		}
	}
	return text.String()
}

// refused requires one message and the same exit code from check and from run, with nothing written.
func refused(t *testing.T, j *rig.Job, code int, texts ...string) {
	t.Helper()
	before := footprint(j)
	var result struct {
		Problems []struct{ Cause, Remedy string }
	}
	j.Run("check", "--json").Expect(code).JSON(&result)
	run := j.Run("run").Expect(code, texts...)
	if len(result.Problems) != 1 || strings.Count(run.Stderr(), "error: ") != 1 || run.Stdout() != "" {
		t.Errorf("want one problem from each; check gave %q, and %s", result.Problems, run)
	}
	if after := footprint(j); after != before {
		t.Errorf("the refusal wrote something:\nbefore %s\nafter  %s", before, after)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	onTarget := func(statements string) func(*testing.T, *rig.Job) {
		return func(_ *testing.T, j *rig.Job) {
			j.Targets[1].Create()
			j.Targets[1].Exec(statements)
		}
	}
	editing := func(old, text string) func(*testing.T, *rig.Job) {
		return func(_ *testing.T, j *rig.Job) { j.Edit = replacing(old, text) }
	}
	const orders = "CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT NOT NULL, note VARCHAR(20));"
	for _, c := range []struct {
		name  string
		setup func(*testing.T, *rig.Job)
		code  int
		text  string
	}{
		{"wrong source password", editing("reader:", "reader:x"), 3, "refused the login"},
		{"wrong target password", func(_ *testing.T, j *rig.Job) {
			j.Targets[1].Admin("ALTER USER " + j.Targets[1].User + " IDENTIFIED BY 'other'")
		}, 3, "dn1"},
		{"unreachable source", func(t *testing.T, j *rig.Job) { j.Source.Addr = closedPort(t) }, 1, "cannot connect to old"},
		{"unreachable target server", func(t *testing.T, j *rig.Job) {
			j.Targets[0].Addr = closedPort(t)
			j.Targets[1].Addr = j.Targets[0].Addr
		}, 1, "cannot connect to dn0"},
		{"missing privilege", func(_ *testing.T, j *rig.Job) {
			j.Source.Admin("REVOKE REPLICATION SLAVE ON *.* FROM " + j.Source.User)
		}, 3, "GRANT REPLICATION SLAVE ON *.* TO 'job"},
		{"unset variable", editing("reader:${DB_PASSWORD}", "reader:${NOT_SET}"), 2, "NOT_SET is not set"},
		{"misspelt key", editing("shard:", "shrad:"), 2, `unknown key "shrad"`},
		{"misspelt column", editing("customer_id", "custmer_id"), 2, "custmer_id"},
		{"pattern without a match", editing("name: orders", `name: "order_*"`), 2, `"order_*" matches no table`},
		{"table without a key", func(_ *testing.T, j *rig.Job) { j.Source.Exec("ALTER TABLE orders DROP PRIMARY KEY") }, 3, "ALTER TABLE"},
		{"non-empty target", onTarget(orders + "INSERT INTO orders VALUES (9, 9, 'theirs')"), 3, "target dn1 is not empty"},
		{"narrower target", onTarget(strings.Replace(orders, "20", "5", 1)), 3, "note"},
		{"view on the target", onTarget("CREATE VIEW orders AS SELECT 1"), 3, "is a view"},
		{"target trigger", onTarget(orders + "CREATE TRIGGER bump BEFORE INSERT ON orders FOR EACH ROW SET NEW.note = 'x'"), 3, "DROP TRIGGER"},
		{"target is the source", func(_ *testing.T, j *rig.Job) {
			j.Targets[1].Addr, j.Targets[1].User = j.Source.Addr, j.Source.User
			j.Source.Proxy() // another address for the same server
			j.Edit = replacing(j.Targets[1].Database, j.Source.Database)
		}, 3, "target dn1 is source old"},
		{"one database twice", func(_ *testing.T, j *rig.Job) {
			j.Targets[1].Addr = j.Targets[0].Proxy().Addr
			j.Targets[0].Addr = j.Targets[0].Server.Addr
			j.Edit = replacing(j.Targets[1].Database, j.Targets[0].Database)
		}, 3, "targets dn0 and dn1 are the same"},
		{"SQL proxy as a target", func(t *testing.T, j *rig.Job) { j.Targets[1].Addr = sqlProxy(t, j.Targets[1], "8.0.30") }, 3, "is a proxy: it greets as"},
		{"Mycat as a target", func(t *testing.T, j *rig.Job) { j.Targets[1].Addr = sqlProxy(t, j.Targets[1], "5.6.29-mycat-1.6") }, 3, "calls itself mycat"},
		{"table of another job", func(_ *testing.T, j *rig.Job) {
			j.Targets, j.Tables = j.Targets[:1], "- name: orders"
			j.Once()
			j.Name += "b"
		}, 3, "already writes orders"},
		{"changed rule", func(_ *testing.T, j *rig.Job) {
			j.Once()
			j.Edit = replacing("customer_id", "id")
		}, 3, "the rule for table orders has changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			j := ordersJob(t, rig.Options{})
			c.setup(t, j)
			refused(t, j, c.code, c.text)
		})
	}
}

func closedPort(t *testing.T) string {
	t.Helper()
	addr, err := localdb.FreeAddr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

func TestRefusalsByServerSettings(t *testing.T) {
	t.Parallel()
	server := rig.Private(t, "", true, "--skip-log-bin")
	refused(t, ordersJob(t, rig.Options{Source: server}), 3, "the binlog is off")

	j := ordersJob(t, rig.Options{Targets: []*localdb.Server{server}})
	j.Targets[0].Admin("SET GLOBAL read_only = ON")
	refused(t, j, 3, "is read-only")
}

func TestCheckListsEveryProblemAndItsGrantsSuffice(t *testing.T) {
	t.Parallel()
	rig.EachPair(t, func(t *testing.T, pair rig.Pair) {
		j := ordersJob(t, rig.Options{Pair: pair})
		databases := append([]*rig.DB{j.Source}, j.Targets...)
		for _, db := range databases {
			db.Admin("REVOKE ALL PRIVILEGES, GRANT OPTION FROM " + db.User)
		}
		var result struct{ Problems []struct{ Remedy string } }
		check := j.Run("check", "--json").Expect(3)
		if check.JSON(&result); len(result.Problems) != len(databases) {
			t.Fatalf("want one problem for each server from %s", check)
		}
		for i, problem := range result.Problems {
			for _, statement := range regexp.MustCompile(`GRANT .*`).FindAllString(problem.Remedy, -1) {
				databases[i].Admin(statement)
			}
		}
		j.Once()
		j.Same("orders", rig.Mod("customer_id"))
	})
}

func TestCheckShowsThePlanAndWhatIsLeftBehind(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	j.Source.Exec(`CREATE TABLE couriers (id INT PRIMARY KEY); CREATE TABLE scratch (id INT);
		CREATE TABLE trips (id INT PRIMARY KEY, order_id INT, CONSTRAINT trip_order FOREIGN KEY (order_id) REFERENCES orders (id));
		CREATE VIEW recent AS SELECT id FROM orders; CREATE PROCEDURE tidy() SELECT 1;
		CREATE TRIGGER stamp BEFORE INSERT ON orders FOR EACH ROW SET NEW.note = 'x'; ANALYZE TABLE orders`)
	j.Tables += "\n- {name: couriers, global: true}\n- {name: trips, targets: [dn1]}"
	before := footprint(j)
	j.Run("check").Expect(0, "GRANT TRIGGER, EVENT, EXECUTE ON", "local_infile=ON")
	j.Source.Grant("TRIGGER, EVENT, EXECUTE")
	db := j.Source.Database
	check := j.Run("check").Expect(0, "tables: "+db+".scratch\n", "views: "+db+".recent", "routines: "+db+".tidy",
		"triggers: "+db+".stamp", "foreign keys: trip_order (trips to orders)", "No problems")
	for _, line := range []string{`orders +mod\(customer_id\) +4 +16 KiB +dn0, dn1`, `dn0 +2 +2 +24 KiB`, `dn1 +3 +2 +(40|56) KiB`} {
		if !regexp.MustCompile(line).MatchString(check.Stdout()) {
			t.Errorf("want %s from %s", line, check)
		}
	}
	if after := footprint(j); after != before {
		t.Errorf("check wrote something: %s", after)
	}
}
