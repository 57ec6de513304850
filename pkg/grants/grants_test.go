package grants

import (
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestMissingStatementsAreExactAndSuffice(t *testing.T) {
	needs := []Need{{Privileges: []string{"REPLICATION SLAVE", "REPLICATION CLIENT"}}, {"shop_0", []string{"SELECT", "INSERT"}}}
	const replication = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO U;"
	cases := []struct{ name, setup, want string }{
		{"none", "", replication + "GRANT SELECT, INSERT ON `shop_0`.* TO U;"},
		{"all", "GRANT ALL ON *.* TO U", ""},
		{"database", "GRANT ALL ON shop_0.* TO U", replication},
		{"global", "GRANT SELECT, REPLICATION CLIENT ON *.* TO U", "GRANT REPLICATION SLAVE ON *.* TO U;GRANT INSERT ON `shop_0`.* TO U;"},
		{"wildcard", "GRANT SELECT ON `shop\\_%`.* TO U", replication + "GRANT INSERT ON `shop\\_%`.* TO U;"},
		{"near", "GRANT ALL ON `sho\\_\\_0`.* TO U; GRANT ALL ON `shop.0`.* TO U", replication + "GRANT SELECT, INSERT ON `shop_0`.* TO U;"},
		{"table", "GRANT SELECT (id), INSERT ON shop_0.t TO U", replication + "GRANT SELECT, INSERT ON `shop_0`.* TO U;"},
		{"role", "CREATE ROLE outer1, inner1; GRANT SELECT, INSERT ON shop_0.* TO inner1; GRANT inner1 TO outer1; GRANT outer1 TO U; SET DEFAULT ROLE outer1 FOR U", replication},
		{"role_off", "CREATE ROLE idle; GRANT ALL ON shop_0.* TO idle; GRANT idle TO U", replication + "GRANT SELECT, INSERT ON `shop_0`.* TO U;"},
	}
	dbtest.EachVersion(t, func(t *testing.T, server *localdb.Server) {
		run := func(statements string) {
			t.Helper()
			if server.Binary.Version != localdb.MariaDB {
				statements = strings.ReplaceAll(statements, " FOR ", " TO ")
			}
			for statement := range strings.SplitSeq(strings.TrimSuffix(statements, ";"), ";") {
				if _, err := server.DB().ExecContext(t.Context(), statement); err != nil {
					t.Fatalf("%s: %v", statement, err)
				}
			}
		}
		run("CREATE DATABASE shop_0; CREATE TABLE shop_0.t (id INT PRIMARY KEY)")
		for _, c := range cases {
			if strings.HasPrefix(c.name, "role") && server.Binary.Version == "5.7" {
				continue
			}
			user := strings.NewReplacer(" U", " 'u_"+c.name+"'@'%'")
			run("CREATE USER" + user.Replace(" U;"+c.setup))
			endpoint := server.Endpoint("")
			endpoint.User, endpoint.Password = "u_"+c.name, ""
			got := missing(t, endpoint, needs)
			if got != user.Replace(c.want) {
				t.Errorf("%s: got %s, want %s", c.name, got, user.Replace(c.want))
			}
			if got != "" {
				run(got)
			}
			if left := missing(t, endpoint, needs); left != "" {
				t.Errorf("%s: still missing: %s", c.name, left)
			}
			db := endpoint.Open()
			if _, err := db.ExecContext(t.Context(), "INSERT INTO shop_0.t SELECT * FROM shop_0.t"); err != nil {
				t.Errorf("%s: the server disagrees: %v", c.name, err)
			}
			db.Close()
		}
	})
}

func missing(t *testing.T, endpoint mysqlconn.Endpoint, needs []Need) string {
	t.Helper()
	db := endpoint.Open()
	defer db.Close()
	account, err := Read(t.Context(), db, mysqlconn.Server{})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(account.Missing(needs...), "")
}

func TestPartialRevoke(t *testing.T) {
	account := Account{name: "'u'@'%'"}
	for _, line := range []string{"GRANT SELECT, INSERT ON *.* TO `u`@`%`", "REVOKE INSERT ON `a``b`.* FROM `u`@`%`"} {
		g, _ := parse(line)
		account.grants = append(account.grants, g)
	}
	both := []string{"SELECT", "INSERT"}
	if got := account.Missing(Need{"a`b", both}, Need{"other", both}); !slices.Equal(got, []string{"GRANT INSERT ON `a``b`.* TO 'u'@'%';"}) {
		t.Errorf("got %q", got)
	}
}
