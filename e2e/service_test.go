package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
)

func expectGet(t *testing.T, j *rig.Job, path string, code int, texts ...string) string {
	t.Helper()
	got, body := j.Get(path)
	if got != code {
		t.Errorf("%s: got %d, want %d: %s", path, got, code, body)
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			t.Errorf("%s: want %q in %s", path, text, body)
		}
	}
	return body
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCommandsWithAndWithoutADaemon(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	// Far beyond what a socket address holds.
	stateDir := filepath.Join(j.Dir, strings.Repeat("deep/", 30))
	j.Edit = replacing("./state", stateDir)
	j.Run("status").Expect(0, "new", "daemon not running")
	j.Run("wait", "--timeout=50ms").Expect(1, "not caught up")
	j.Run("throttle").Expect(1, "no daemon")

	waiting := j.Spawn("wait")
	daemon := j.Start()
	waiting.Expect(0, "rows copied: 4")
	socket, err := os.Stat(filepath.Join(stateDir, j.Name+".sock"))
	if must(t, err); socket.Mode() != os.ModeSocket|0o600 {
		t.Errorf("the control socket has mode %s", socket.Mode())
	}
	j.Run("run").Expect(3, "already running")
	j.Run("check").Expect(0, "No problems")
	expectGet(t, j, "/readyz", http.StatusOK)
	expectGet(t, j, "/v1/mode", http.StatusOK, `"mode":"dual-write-read-old"`, `"read":"source"`, `"write":"source"`)
	expectGet(t, j, "/v1/pause", http.StatusNotFound)

	j.Must("pause")
	j.Source.Exec("INSERT INTO orders VALUES (6, 6, 'paused')")
	daemon.Kill()
	j.Run("status").Expect(0, "paused", "orders")
	daemon = j.Start()
	j.Run("wait", "--timeout=300ms").Expect(1)
	j.Run("status").Expect(0, "waiting for: `binsync resume`")
	j.Targets[0].Expect("SELECT id FROM orders ORDER BY id", "2", "4")
	var resumed rig.Status
	if j.Must("resume", "--json").JSON(&resumed); resumed.Paused || !resumed.Running {
		t.Errorf("after resume: %+v", resumed)
	}
	j.Wait()

	j.Targets[0].Exec("DELETE FROM orders")
	j.Run("recopy", "odrers").Expect(2, `no table "odrers"`)
	j.Must("recopy", "orders")
	j.Wait()
	j.Same("orders", rig.Mod("customer_id"))

	j.Must("abort")
	daemon.Expect(0)
	j.Targets[0].Expect("SHOW TABLES", "orders")
	if left, _ := os.ReadDir(stateDir); len(left) > 0 {
		t.Errorf("abort left %v", left)
	}
}

func TestAHaltedDaemonStaysAliveAndSaysWhy(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	j.Tables = "- {name: orders, shard: {column: customer_id, function: range, ranges: [{below: 5, target: dn0}]}}"
	daemon := j.Start()
	j.Wait()
	j.Source.Exec("INSERT INTO orders VALUES (7, 77, 'unplaced')")
	j.Halts("customer_id=77")
	expectGet(t, j, "/healthz", http.StatusOK)
	expectGet(t, j, "/readyz", http.StatusServiceUnavailable, "halted")
	if metrics := expectGet(t, j, "/metrics", http.StatusOK, fmt.Sprintf("binsync_halted{name=%q} 1", j.Name)); strings.Contains(metrics, "binsync_lag_seconds{") {
		t.Error("a halted job reports a lag, which it cannot know")
	}
	daemon.Terminate()

	j.Run("status").Expect(0, "halted: ", "customer_id=77", "fix: ")
	var failure struct {
		ExitCode int `json:"exit_code"`
		Problems []struct{ Cause, Remedy string }
	}
	if j.Run("wait", "--json").Expect(3).JSON(&failure); failure.ExitCode != 3 || failure.Problems[0].Remedy == "" {
		t.Errorf("got %+v", failure)
	}
}

func TestSecondSignalStopsAtOnce(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	hold := j.Hold("chunk-read")
	daemon := j.Start()
	hold.Reached()
	daemon.Signal(syscall.SIGTERM)
	rig.Eventually(t, "the drain", func() bool { return strings.Contains(daemon.Stderr(), "stopping") })
	if !daemon.Running() {
		t.Fatal("the first signal did not wait for the chunk in flight")
	}
	daemon.Signal(syscall.SIGINT)
	daemon.Expect(1, "stopped at once")
	hold.Release()
	j.Once()
	j.Same("orders", rig.Mod("customer_id"))
}

func TestSystemdIsNotified(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	path := filepath.Join(j.Dir, "notify")
	systemd, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	must(t, err)
	defer systemd.Close()
	must(t, systemd.SetDeadline(time.Now().Add(time.Minute)))
	await := func(state string) {
		message := make([]byte, 4096)
		for n := 0; !strings.HasPrefix(string(message[:n]), state); must(t, err) {
			n, err = systemd.Read(message)
		}
	}
	j.Env = []string{"NOTIFY_SOCKET=" + path}
	daemon := j.Start()
	await("READY=1")
	await("WATCHDOG=1")
	daemon.Signal(syscall.SIGTERM)
	await("STOPPING=1")
	daemon.Expect(0)
}

func TestInitSuggestsRulesThatWork(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{})
	j.Source.Exec(`
		CREATE TABLE regions (id INT PRIMARY KEY);
		CREATE TABLE customers (id INT PRIMARY KEY, region_id INT NOT NULL);
		CREATE TABLE orders (id INT PRIMARY KEY, buyer INT NOT NULL, FOREIGN KEY (buyer) REFERENCES customers (id));
		CREATE TABLE items (id INT PRIMARY KEY, order_id INT NOT NULL);
		CREATE TABLE keyless (n INT);
		CREATE TABLE ` + "`007: [odd] #name*`" + ` (id INT PRIMARY KEY);
		INSERT INTO regions VALUES (1);
		INSERT INTO customers SELECT n, 1 FROM ` + rig.Sequence(150) + `;
		INSERT INTO orders SELECT n, 1 + n % 150 FROM ` + rig.Sequence(400) + `;
		INSERT INTO items SELECT n, 1 + n % 400 FROM ` + rig.Sequence(900) + `;
		ANALYZE TABLE regions, customers, orders, items`)
	address := func(db *rig.DB, password string) string {
		return fmt.Sprintf("mysql://%s:%s@%s/%s", db.User, password, db.Addr, db.Database)
	}
	args := []string{"init", "-c", "new.yaml", "--source", address(j.Source, "${DB_PASSWORD}"),
		"--target", address(j.Targets[0], "${DB_PASSWORD}"), "--target", address(j.Targets[1], "plain@text")}
	j.Run(args...).Expect(0, "6 tables", "DB_PASSWORD, TARGET_PASSWORD")
	j.Run(args...).Expect(2, "exists")

	written, err := os.ReadFile(filepath.Join(j.Dir, "new.yaml"))
	must(t, err)
	if text := string(written); strings.Contains(text, "plain") || !strings.Contains(text, "exclude: true  # NOT SYNCED") {
		t.Errorf("want no password, and the keyless table left out with a reason:\n%s", text)
	}
	j.Env = []string{"TARGET_PASSWORD=" + rig.Password}
	j.Edit = func(string) string { return strings.Replace(string(written), "127.0.0.1:9410", j.Listen, 1) }
	j.Once()
	j.Same("customers", rig.Mod("id"))
	j.Same("orders", rig.Mod("buyer"))
	for _, target := range j.Targets {
		target.Expect("SELECT COUNT(*) FROM items JOIN orders o ON o.id = order_id JOIN customers c ON c.id = buyer JOIN regions r ON r.id = region_id", "450")
	}
	j.Targets[0].Expect("SELECT COUNT(*) FROM `007: [odd] #name*`", "0")
}

func TestJobsShareTargetDatabases(t *testing.T) {
	t.Parallel()
	j := ordersJob(t, rig.Options{})
	j.Source.Exec("CREATE TABLE events LIKE orders; INSERT INTO events SELECT * FROM orders")
	j.Start()
	j.Wait()
	second := replacing("name: "+j.Name, "name: events", "orders", "events", "listen: "+j.Listen, "")
	j.Edit = second
	j.Once()
	j.Same("events", rig.Mod("customer_id"))
	j.Must("abort")

	j.Edit = nil
	j.Source.Exec("UPDATE orders SET customer_id = customer_id + 1")
	j.Wait()
	j.Same("orders", rig.Mod("customer_id"))
	if retries := j.Status().Retries; retries > 0 {
		t.Errorf("the second job disturbed the first: %d retries", retries)
	}
}
