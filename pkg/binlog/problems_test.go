package binlog

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// wantProblems takes the words of one problem each.
func (f *fixture) wantProblems(databases []string, want ...string) {
	f.t.Helper()
	problems := f.source.Problems(f.t.Context(), databases)
	if len(problems) != len(want) {
		f.t.Fatalf("want problems with %q, got:\n%v", want, errors.Join(problems...))
	}
	for i, problem := range problems {
		wantHalt(f.t, problem, want[i])
	}
}

func TestProblemsListsEverySettingAtOnce(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		before := f.head()
		f.wantProblems([]string{f.db})
		if after := f.head(); after.File != before.File || after.GTIDs != before.GTIDs {
			t.Errorf("the check moved the log from %s to %s", before, after)
		}
		f.setGlobal("binlog_format", "'MIXED'")
		f.setGlobal("binlog_row_image", "'MINIMAL'")
		want := []string{"binlog_format = 'ROW'", "binlog_row_image = 'FULL'"}
		if !f.info.MariaDB && f.info.Number >= 80000 {
			f.setGlobal("binlog_row_value_options", "'PARTIAL_JSON'")
			want = append(want, "binlog_row_value_options = ''")
		}
		f.wantProblems([]string{f.db}, want...)
	})
}

func TestProblemsNamesThePrivilegesThatSuffice(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		user := f.db + "_reader"
		f.execOn(f.prepare("'x'", "INSERT INTO other VALUES (1, 'a')"), "XA COMMIT 'x'")
		f.exec("CREATE USER "+user+" IDENTIFIED BY 'p@ss:/#%'", "GRANT SELECT ON "+f.db+".* TO "+user)
		endpoint := f.server.Endpoint(f.db)
		endpoint.User, endpoint.Password = user, "wrong"
		_, err := Connect(t.Context(), endpoint)
		wantHalt(t, err, "refused the login")

		endpoint.Password = "p@ss:/#%"
		for granted := 0; ; granted++ {
			f.connect(endpoint)
			problems := f.source.Problems(t.Context(), []string{f.db})
			if len(problems) == 0 && granted >= 2 {
				break
			}
			if len(problems) == 0 || granted > 5 {
				t.Fatalf("after %d grants: %v", granted, problems)
			}
			wantHalt(t, problems[0], "GRANT ")
			_, remedy, _ := strings.Cut(problems[0].Error(), "Fix: ")
			grant, _, _ := strings.Cut(remedy, " to ")
			f.exec(grant + " TO " + user)
		}
		f.start()
		f.execOn(f.prepare("'x'", "INSERT INTO t VALUES (1, 'a')"), "XA COMMIT 'x'")
		f.expect("t +1,a")
		f.check(f.stream.AwaitVisible(t.Context()))
	})
}

func TestServerOptionsThatNeedARestart(t *testing.T) {
	for _, version := range dbtest.Versions() {
		binary := dbtest.Binary(t, version)
		t.Run(binary.Version, func(t *testing.T) {
			f := newFixture(t, dbtest.Private(t, localdb.Options{Binary: binary, Flags: []string{"--log-slave-updates=OFF", "--binlog-ignore-db=ignored"}}))
			f.wantProblems([]string{f.db, "ignored"}, "leaves out database ignored")
			f.exec(f.inItsWords("CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1'")) // never started
			f.wantProblems([]string{f.db}, "is a replica")
		})
	}
}

func TestFilters(t *testing.T) {
	for _, c := range []struct {
		do, ignore  string
		lower, pass bool
	}{
		{"", "", false, true}, {"a,shop", "shop", false, true}, {"shop2", "", false, false}, {"", "a,shop", false, false},
		{"SHOP", "", false, false}, {"SHOP", "", true, true},
	} {
		err := new(Source).checkFilters(mysqlconn.Server{LowerCaseNames: c.lower}, map[string]string{"Binlog_Do_DB": c.do, "Binlog_Ignore_DB": c.ignore}, "shop")
		if (err == nil) != c.pass {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestRetention(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		name, twoDays := "binlog_expire_logs_seconds", "172800"
		if f.info.Number < 80000 {
			name, twoDays = "expire_logs_days", "2"
		}
		f.setGlobal(name, twoDays)
		if got := must(f.source.Retention(t.Context()))(t); got != 48*time.Hour {
			t.Errorf("got %s, want 48h", got)
		}
		f.exec("SET GLOBAL " + name + " = 0")
		if got := must(f.source.Retention(t.Context()))(t); got != 0 {
			t.Errorf("got %s, want unlimited", got)
		}
	})
}

func TestNamesFollowTheServersCase(t *testing.T) {
	for lower, want := range map[bool]schema.Name{false: {DB: "Shop", Table: "Orders"}, true: {DB: "shop", Table: "orders"}} {
		tables := newTableMaps(lower)
		if got := must(tables.put(tableMapBody(1, "Shop", "Orders")))(t).name; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
