package localdb_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestCommitsSurviveACrashAndFilesGoAtStop(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("longer-than-a-socket-path-", 5))
	if err := os.Mkdir(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, version := range dbtest.Versions() {
		binary := dbtest.Binary(t, version)
		t.Run(binary.Version, func(t *testing.T) {
			t.Setenv("TMPDIR", deep)
			server := dbtest.Private(t, localdb.Options{Binary: binary, GTID: true})
			for _, statement := range []string{"CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)", "INSERT INTO d.t VALUES (7)"} {
				if _, err := server.DB().ExecContext(t.Context(), statement); err != nil {
					t.Fatal(err)
				}
			}
			server.Kill()
			if err := server.Restart(); err != nil {
				t.Fatal(err)
			}
			var id int
			if err := server.DB().QueryRowContext(t.Context(), "SELECT id FROM d.t").Scan(&id); err != nil || id != 7 {
				t.Fatalf("after the crash: id %d, error %v", id, err)
			}
			server.Stop()
			if left, _ := os.ReadDir(deep); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestFindRefusesAnotherProgram(t *testing.T) {
	t.Setenv("BINSYNC_MYSQLD", "true")
	if _, err := localdb.Find(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "not a MySQL or MariaDB server") {
		t.Fatalf("got %v", err)
	}
}
