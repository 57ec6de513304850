package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// toolJob has a table t under a pattern that the tables of an online schema change tool match too.
func toolJob(t *testing.T) *rig.Job {
	t.Helper()
	j := rig.New(t, rig.Options{})
	j.Tables = `- {name: "*", shard: {column: id, function: mod}}`
	j.Source.Exec(`CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT n, n FROM ` + rig.Sequence(300))
	return j
}

func onlyTables(j *rig.Job, tables ...string) {
	for _, target := range j.Targets {
		target.Expect("SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name NOT LIKE '\\_binsync\\_%' ORDER BY 1", tables...)
	}
}

func TestGhostStatements(t *testing.T) {
	t.Parallel()
	for name, swap := range map[string]string{
		"atomic":   "create /* gh-ost */ table `_t_del` (id int primary key); drop /* gh-ost */ table if exists `_t_del`; rename /* gh-ost */ table `t` to `_t_del`, `_t_gho` to `t`",
		"two-step": "alter /* gh-ost */ table `t` rename `_t_del`; alter /* gh-ost */ table `_t_gho` rename `t`",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := toolJob(t)
			j.Once()
			j.Source.Exec("create /* gh-ost */ table `_t_ghc` (id bigint auto_increment primary key, hint varchar(64), value varchar(4096));" +
				"create /* gh-ost */ table `_t_gho` like `t`; alter /* gh-ost */ table `_t_gho` add note char(5) default 'new' after id, modify n bigint;" +
				"insert /* gh-ost */ into `_t_ghc` values (1, 'heartbeat', ''); insert /* gh-ost */ ignore into `_t_gho` (id, n) select id, n from t;" +
				"UPDATE t SET n = -1 WHERE id = 5; update /* gh-ost */ `_t_gho` set n = -1 where id = 5")
			j.Start() // while the tool's tables exist
			j.Wait()
			j.Source.Exec(swap + "; UPDATE t SET note = 'later' WHERE id < 9; drop /* gh-ost */ table `_t_ghc`; drop /* gh-ost */ table `_t_del`")
			j.Wait()
			sameTable(t, j, "t", rig.Mod("id"))
			onlyTables(j, "t")
		})
	}
}

func TestSharedPerconaOnlineSchemaChange(t *testing.T) {
	t.Parallel()
	if os.Getenv("BINSYNC_SHARED") == "" {
		t.Skip("make test-shared runs this; it needs percona-toolkit")
	}
	j := toolJob(t)
	j.Source.Exec(`CREATE TABLE c (id INT PRIMARY KEY, CONSTRAINT of_t FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO c SELECT id FROM t`)
	j.Start()
	j.Wait()
	load := j.Source.Write(func(r *rand.Rand) string {
		return fmt.Sprintf("UPDATE t SET n = n + 1 WHERE id = %d; INSERT IGNORE INTO t (id, n) VALUES (%d, 0)", r.IntN(300), r.IntN(9999))
	}, 1)
	load.Await(10)

	root := j.Source.Server.Endpoint(j.Source.Database)
	host, port, _ := net.SplitHostPort(root.Address)
	login := filepath.Join(t.TempDir(), "login.cnf")
	settings := fmt.Sprintf("[client]\nhost=%s\nport=%s\nuser=%s\npassword=%s\n", host, port, root.User, string(root.Password))
	if err := os.WriteFile(login, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	for table, alter := range map[string]string{"t": "ADD note CHAR(5) DEFAULT 'new' AFTER id, MODIFY n BIGINT", "c": "ADD m INT DEFAULT 2"} {
		tool := exec.CommandContext(t.Context(), "pt-online-schema-change", "--execute", "--no-version-check", "--recursion-method=none",
			"--alter-foreign-keys-method=rebuild_constraints", "--chunk-size=100", "--max-load=Threads_running=999", "--critical-load=Threads_running=999", "--alter", alter,
			fmt.Sprintf("F=%s,h=%s,P=%s,D=%s,t=%s", login, host, port, j.Source.Database, table))
		if output, err := tool.CombinedOutput(); err != nil {
			t.Fatalf("pt-online-schema-change: %v\n%s", err, output)
		}
	}
	load.Await(10)
	load.Stop()
	j.Source.Exec("DELETE FROM t WHERE id <= 20")
	j.Wait()
	sameTable(t, j, "t", rig.Mod("id"))
	sameTable(t, j, "c", rig.Mod("id"))
	onlyTables(j, "c", "t")
	j.Targets[0].Expect(foreignKeyParents, "t")
}
