package schema_test

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// parse takes clauses with "~" for a backtick.
func parse(clauses string) *schema.Table {
	create := "CREATE TABLE t (~id~ int NOT NULL, PRIMARY KEY (~id~), " + clauses + ") ENGINE=InnoDB DEFAULT CHARSET=latin1"
	defaults := schema.Collations{"latin1": "latin1_swedish_ci", "utf8mb4": "utf8mb4_0900_ai_ci"}
	return must(schema.Parse(schema.Name{DB: "d", Table: "t"}, strings.ReplaceAll(create, "~", "`"), defaults))
}

func TestAdaptAcceptsOnlyWhatLosesNothing(t *testing.T) {
	const unique = ", UNIQUE KEY ~u~ (~c~)"
	for _, c := range []struct {
		source, target string
		fits           bool
	}{
		{"int(11)", "bigint", true},
		{"int unsigned", "bigint", true},
		{"int unsigned", "int", false},
		{"tinyint", "bigint unsigned", false},
		{"int", "int NOT NULL", false},
		{"decimal(6,2)", "decimal(9,2)", true},
		{"decimal(6,2)", "decimal(6,3)", false},
		{"decimal(6,2)", "decimal(9,4)", true},
		{"datetime", "datetime(6)", true},
		{"float", "double", true},
		{"double", "double(10,2)", false},
		{"datetime(3)", "datetime", false},
		{"datetime", "timestamp", false},
		{"enum('a','b')", "enum('a','b','c') CHARACTER SET utf8mb4", true},
		{"enum('2','1')", "enum('1','2')", false},
		{"char(9)", "varchar(9) CHARACTER SET utf8mb4", true},
		{"varchar(9)", "char(9)", false},
		{"varchar(9) CHARACTER SET utf8mb4", "varchar(99)", false},
		{"varchar(9) CHARACTER SET gbk", "varchar(9) CHARACTER SET utf8mb4", false},
		{"text", "text CHARACTER SET utf8mb4", false},
		{"text", "mediumtext CHARACTER SET utf8mb4", true},
		{"binary(4)", "binary(5)", false},
		{"varbinary(4)", "binary(4)", false},
		{"binary(4)", "blob", true},
		{"uuid", "binary(16)", true},
		{"int", "int GENERATED ALWAYS AS (1) STORED", false},
		{"int", "int, ~extra~ int NOT NULL DEFAULT '0'", true},
		{"int", "int, ~extra~ int NOT NULL", false},
		{"int", "int" + unique, false},
		{"int" + unique, "int", true},
		{"int", "int, UNIQUE KEY ~u~ (~c~,~id~)", true},
		{"char(9) COLLATE latin1_bin" + unique, "char(9)" + unique, false},
		{"char(9)" + unique, "char(9) CHARACTER SET utf8mb4" + unique, false},
		{"char(9)" + unique, "char(9) COLLATE utf8mb4_bin" + unique, true},
		{"char(9)" + unique, "char(9), UNIQUE KEY ~u~ (~c~(4))", false},
		{"int, UNIQUE KEY ~u~ ((~c~ + 1))", "int, UNIQUE KEY ~u~ ((~c~ + 1))", true},
		{"int, UNIQUE KEY ~u~ ((~c~ + 1))", "int, UNIQUE KEY ~u~ ((~c~ % 2))", false},
	} {
		if _, err := schema.Adapt(parse("~c~ "+c.source), parse("~C~ "+c.target)); (err == nil) != c.fits || err != nil && fault.ExitCode(err) != fault.ExitHalt {
			t.Errorf("%s into %s: %v", c.source, c.target, err)
		}
	}
	adapted := must(schema.Adapt(parse("~c~ char(2)"), parse("~c~ char(2) CHARACTER SET utf8mb4")))
	if c := adapted.Columns[1]; c.Charset != "latin1" || c.StoredCharset != "utf8mb4" {
		t.Errorf("the converted column is %+v", c)
	}
}

func TestSameShape(t *testing.T) {
	base := parse("~a~ int(11), ~b~ char(2) CHARACTER SET utf8 COLLATE utf8_bin")
	const b = "~b~ char(2) COLLATE utf8mb3_bin"
	for clauses, want := range map[string]bool{
		"~A~ int DEFAULT '1' COMMENT 'x', " + b + ", KEY ~k~ (~a~)": true,
		b + ", ~a~ int":                            false,
		"~a~ int unsigned, " + b:                   false,
		"~a~ int, ~b~ char(2)":                     false,
		"~a~ int, " + b + ", UNIQUE KEY ~k~ (~a~)": false,
	} {
		if base.SameShape(parse(clauses)) != want {
			t.Errorf("%s: want %t", clauses, want)
		}
	}
}

func TestReshape(t *testing.T) {
	def := parse("~a~ int, ~b~ int, ~g~ int GENERATED ALWAYS AS (~b~ + 1) VIRTUAL, UNIQUE KEY ~u~ (~a~,~b~), KEY ~b~ (~a~,~b~), CONSTRAINT ~c~ CHECK (~a~ > 0)")
	got := must(def.Reshape([]schema.ColumnEdit{{Name: "a", Drop: true}, {Name: "B", Rename: "a"}, {Name: "note", AddType: "VARCHAR(5) NOT NULL"}}))
	want := parse("~a~ int, ~g~ int GENERATED ALWAYS AS (~a~ + 1) VIRTUAL, ~note~ varchar(5) COLLATE utf8mb4_general_ci NOT NULL, KEY ~b~ (~a~)")
	if got.Create != want.Create {
		t.Errorf("got\n%s\nwant\n%s", got.Create, want.Create)
	}
	for _, edit := range []schema.ColumnEdit{
		{Name: "id", Drop: true}, {Name: "b", Drop: true}, {Name: "absent", Drop: true}, {Name: "a", Rename: "B"},
		{Name: "a", AddType: "int"}, {Name: "n", AddType: "integr"}, {Name: "n", AddType: "int, x int"}, {Name: "n", AddType: "int) SELECT (1"},
	} {
		if _, err := def.Reshape([]schema.ColumnEdit{edit}); fault.ExitCode(err) != fault.ExitConfig {
			t.Errorf("%+v: %v", edit, err)
		}
	}
}

func TestMissingCollationIsRefused(t *testing.T) {
	_, err := parse("~c~ char(2) CHARACTER SET utf8mb4").CreateSQL(schema.CreateOptions{Server: mysqlconn.Server{Number: 50720}})
	if fault.ExitCode(err) != fault.ExitHalt || !strings.Contains(err.Error(), "utf8mb4_0900_ai_ci") {
		t.Errorf("got %v", err)
	}
}
