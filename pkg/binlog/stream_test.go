package binlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/pkg/schema"
)

func TestDeliversWholeTransactions(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.exec("INSERT INTO t VALUES (9, 'before the start')")
		f.start()
		f.expect()
		f.exec("BEGIN", "INSERT INTO t VALUES (1, 'a'), (2, NULL)", "INSERT INTO other VALUES (1, 'x')", "UPDATE t SET v = '' WHERE id = 2", "COMMIT")
		f.exec("BEGIN", "INSERT INTO t VALUES (3, 'never')", "ROLLBACK", "DELETE FROM t WHERE id = 1")
		f.check(f.until(func() bool { return len(f.got) > 0 }))
		if want := []string{"t +1,a", "t +2,NULL", "t -2,NULL +2,"}; !slices.Equal(f.got, want) {
			t.Fatalf("one Next gave %q, want %q", f.got, want)
		}
		if age := time.Since(f.stream.CommitTime()); age < 0 || age > patience {
			t.Errorf("the commit is %s old", age)
		}
		f.got = nil
		f.restart()
		f.expect("t -1,a")
		f.restart()
		f.expect()
	})
}

func TestResumesFromABareOffset(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		head := f.head()
		f.exec("INSERT INTO t VALUES (1, 'a')")
		f.check(f.follow(Position{File: head.File, Offset: head.Offset}))
		f.expect("t +1,a")
		f.check(f.stream.AwaitVisible(f.t.Context()))
	})
}

func TestFailedHandlerLeavesThePositionBeforeItsTransaction(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.start()
		f.expect()
		before, refused, rows := f.stream.Position(), errors.New("the target refuses"), 0
		f.fill("t", 20000, "'v'")
		f.onChange = func(*Change) error {
			if rows++; rows == 10000 {
				return refused
			}
			return nil
		}
		if err := f.catchUp(); !errors.Is(err, refused) {
			t.Fatalf("got %v, want the handler's error", err)
		}
		if _, err := f.stream.Next(f); !errors.Is(err, refused) {
			t.Fatalf("the stream went on after an error: %v", err)
		}
		if after := f.stream.Position(); after.GTIDs != before.GTIDs || !f.info.MariaDB && after != before {
			t.Fatalf("the position moved from %s to %s", before, after)
		}
		f.restart()
		if f.check(f.catchUp()); rows != 30000 {
			t.Fatalf("the replay gave %d rows of 20000", rows-10000)
		}
	})
}

func TestWithinTellsTransactionsApart(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')")
		head := f.head()
		f.exec("INSERT INTO t VALUES (2, 'a')")
		visible := f.visible()
		f.exec("INSERT INTO t VALUES (3, 'a')")
		f.onChange = func(*Change) error {
			f.got = append(f.got, fmt.Sprint(f.stream.Within(head), f.stream.Within(visible), f.stream.Reached(head)))
			return nil
		}
		f.expect("true true false", "false true true", "false false true")
		if !f.stream.Reached(visible) {
			t.Errorf("%s has not reached %s", f.stream.Position(), visible)
		}
	})
}

// statements keeps copies of the statements.
type statements struct {
	*fixture
	all []Statement
}

func (s *statements) Statement(statement *Statement) error {
	s.all = append(s.all, *statement)
	s.all[len(s.all)-1].SQL = slices.Clone(statement.SQL)
	return nil
}

func TestStatementsCarryTheirSession(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		const ansiQuotes, latin1 = 4, 8
		ddl := `ALTER TABLE "other" ADD at TIMESTAMP(6) NOT NULL DEFAULT '2020-01-01 00:00:00'`
		write := "UPDATE t SET v = CONCAT(NOW(6), RAND(), @v)"
		file := filepath.Join(f.value("SELECT @@secure_file_priv"), f.db)
		f.check(os.WriteFile(file, []byte("7\tloaded\n"), 0o600))
		f.start()
		f.exec("SET NAMES latin1, sql_mode = 'ANSI_QUOTES', time_zone = '+03:00', timestamp = 1700000000.25, foreign_key_checks = 0, @v = 1", ddl,
			"SET binlog_format = 'STATEMENT'", "LOAD DATA INFILE '"+file+"' INTO TABLE t", write)
		h, head := &statements{fixture: f}, f.head()
		f.eventually("the statements arrive", func() bool {
			for must(f.stream.Next(h))(t) {
			}
			return f.stream.Reached(head)
		})
		if len(h.all) != 3 || string(h.all[0].SQL) != ddl || !strings.HasPrefix(string(h.all[1].SQL), "LOAD DATA") || string(h.all[2].SQL) != write {
			t.Fatalf("got %+v", h.all)
		}
		s := h.all[2]
		if s.Database != f.db || s.SQLMode != ansiQuotes || s.ClientCollation != latin1 || s.TimeZone != "+03:00" ||
			!s.NoForeignKeyChecks || !s.Time.Equal(time.UnixMilli(1700000000250)) {
			t.Fatalf("got %+v", s)
		}
	})
}

func TestChangesSayWhetherForeignKeysWereChecked(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')", "SET foreign_key_checks = 0", "DELETE FROM t")
		f.onChange = func(c *Change) error {
			f.got = append(f.got, fmt.Sprint(c.NoForeignKeyChecks))
			return nil
		}
		f.expect("false", "true")
	})
}

func TestRowsAreDecodedWithTheDefinitionInForce(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		name, alter := schema.Name{DB: f.db, Table: "t"}, "ALTER TABLE t ADD n INT DEFAULT 5"
		f.start()
		f.exec("INSERT INTO t VALUES (1, 'a')", alter)
		f.expect("t +1,a", alter)
		f.exec("DELETE FROM t")
		wantHalt(t, f.catchUp(), name.String(), "after "+f.stream.Position().String(), "binsync recopy t")
		f.defs[name] = must(schema.Load(t.Context(), f.server.DB(), name))(t)[0]
		f.restart()
		f.expect("t -1,a,5")
	})
}
