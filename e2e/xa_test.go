package e2e

import (
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestXAAcrossTheStartAndACrash(t *testing.T) {
	t.Parallel()
	j := rig.New(t, rig.Options{Source: rig.Private(t, "", false)})
	j.Source.GrantGlobal("PROCESS") // for MySQL 5.7
	j.Tables = "- {name: t, shard: {column: id, function: mod}}"
	j.Source.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	prepare := func(name, write string) (end func(verb string)) {
		session := j.Source.Session()
		session.Exec("XA START '" + name + "'; " + write + "; XA END '" + name + "'; XA PREPARE '" + name + "'")
		return func(verb string) { session.Exec("XA " + verb + " '" + name + "'") }
	}
	early := prepare("early", "INSERT INTO t VALUES (3)")
	daemon := j.Start()
	j.Wait()
	kept, undone := prepare("kept", "INSERT INTO t VALUES (5)"), prepare("undone", "INSERT INTO t VALUES (7)")
	j.Source.Exec("INSERT INTO t VALUES (9)")
	j.Wait()
	j.Targets[1].Expect("SELECT id FROM t ORDER BY id", "1", "9")

	daemon.Kill()
	early("COMMIT")
	undone("ROLLBACK")
	j.Start()
	kept("COMMIT")
	j.Wait()
	j.Targets[1].Expect("SELECT id FROM t ORDER BY id", "1", "3", "5", "9")
	j.Same("t", rig.Mod("id"))
}
