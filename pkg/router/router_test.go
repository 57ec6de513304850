package router

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/schema"
)

const (
	aByID   = "{name: a, shard: {column: id, function: mod}},"
	aByK    = "{name: a, shard: {column: k, function: mod}},"
	aSplit  = "{name: a, shard: {column: k, function: mod}, nodes: ['a_{0..2}'], table_shard: {column: id, function: mod}},"
	aListed = "{name: a, shard: {column: id, function: mod}, nodes: ['dn1.a_{08..09}', dn0.a_10]},"
	bUnderA = "{name: b, parent: {table: a, column: ref, references: id}},"
	bBound  = "{name: b, parent: {table: a, column: ref, references: id}, nodes: ['b_{0..2}']},"
	cUnderB = "{name: c, parent: {table: b, column: ref, references: id}},"
	bLookup = "{name: b, lookup: {table: a, column: ref, references: id, target_column: code}},"
)

func TestRoutes(t *testing.T) {
	// A row is id, k, ref, code and v, then what its joins select.
	for _, c := range []struct{ tables, table, row, want string }{
		{aByK, "a", "1 -3 - x -", "shop_1.a"},
		{aByK, "a", "7 - - x -", "table a: the row id=7 has no place for k=NULL"},
		{"{name: a, shard: {column: k, function: mod}, targets: [dn1, dn0]}", "a", "1 0 - x -", "shop_1.a"},
		{"{name: '*', global: true}", "b", "1 0 - x -", "shop_0.b shop_1.b"},
		{"{name: shop.a, targets: [dn1], rename: z}, {name: '*', global: true}", "a", "1 0 - x -", "shop_1.z"},
		{"{name: a, global: true, filter: k > 0}", "a", "1 0 - x -", ""},
		{aSplit, "a", "5 1 - x -", "shop_1.a_2"},
		{aListed, "a", "4 0 - x -", "shop_1.a_09"},
		{aByID + bUnderA, "b", "2 2 1 x -", "shop_1.b"},
		{aListed + bUnderA, "b", "0 0 2 x -", "shop_0.b"},
		{aByK + bUnderA, "b", "2 2 2 x - 1 2", "shop_1.b"},
		{aByK + bUnderA, "b", "1 1 1 x - - -", "shop_0.b orphan"},
		{aByK + bUnderA, "b", "1 1 1 x - - 1", "table b: the row id=1 has no place for a.k=NULL"},
		{aByK + bUnderA + cUnderB, "c", "2 2 2 x - 1 2", "shop_1.c"},
		{aSplit + bBound, "b", "0 0 5 x - 1 5", "shop_1.b_2"},
		{"{name: a, shard: {column: code, function: hash}}, {name: b, parent: {table: a, column: code, references: code}}",
			"b", "1 1 1 D - a", "shop_1.b"}, // CRC32 of D is even, and of a odd
		{bLookup, "b", "0 0 0 x - dn1", "shop_1.b"},
		{bLookup, "b", "0 0 0 x - dn7", `table b: the row id=0 has no place for a.code="dn7"`},
		{strings.Replace(bLookup, "code", "code, default: dn1", 1), "b", "0 0 0 x - -", "shop_1.b"},
	} {
		table := mustBuild(t, c.tables).ByID(c.table)
		row, p, width := values(c.row), table.Placements[0], len(table.Def.Columns)
		for _, join := range table.Joins {
			width += len(join.Select)
		}
		if len(row) != width {
			t.Fatalf("%s: a row of %s has %d values, want %d", c.tables, c.table, width, len(row))
		}
		nodes, err := p.Route(row)
		var got []string
		for _, n := range nodes {
			got = append(got, n.Name.String())
		}
		if p.Orphan(row) {
			got = append(got, "orphan")
		}
		if err != nil && (c.want == "" || fault.ExitCode(err) != fault.ExitHalt || !strings.HasPrefix(err.Error(), c.want)) || err == nil && strings.Join(got, " ") != c.want {
			t.Errorf("%s: %s (%s) goes to %v (%v), want %s", c.tables, c.table, c.row, got, err, c.want)
		}
		if err == nil && testing.AllocsPerRun(5, func() { _, _ = p.Route(row) }) > 0 {
			t.Errorf("%s: Route allocates", c.tables)
		}
	}
}

func TestParentsKnowWhatMovesTheirChildren(t *testing.T) {
	plan := mustBuild(t, aByK+bUnderA+cUnderB)
	for parent, want := range map[string][]int{"a": {0, 1}, "b": {0, 2}} {
		if d := plan.ByID(parent).Dependents; len(d) != 1 || d[0].ChildColumn != 2 || !slices.Equal(d[0].Watch, want) {
			t.Errorf("%s has the dependents %+v, want one that watches %v", parent, d, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for tables, want := range map[string]string{
		"{name: a, shard: {column: kk, function: mod}}": `no column "kk"`,
		"{name: a, shard: {column: v, function: mod}}":  "virtual",
		"{name: a, global: true, filter: v > 0}":        "virtual",
		"{name: a, nodes: ['a_{0..1}']}":                "no rule",
		"{name: a, global: true, nodes: ['a_{0-1}']}":   "written as {0..3}",
		"{name: a, global: true, nodes: [dn9.a]}":       "dn9 is not one of",
		"{name: a, global: true}," + bUnderA:            "is global",
		bUnderA:                                         "not synced",
		aByID + bBound:                                  "3 tables on dn0, where its parent has 1",

		"{name: a, global: true, nodes: ['a{0..999}_{0..999}']}":                            "at most 65536",
		"{name: a, global: true, rename: B}, {name: b, global: true}":                       "would also hold",
		"{name: a, parent: {table: b, column: ref, references: id}}," + bUnderA:             "back to itself",
		aByID + "{name: b, parent: {table: a, column: ref, references: k}}":                 "a.k, which is not unique",
		aByID + "{name: b, parent: {table: a, column: code, references: id}}":               "cannot be joined",
		aByID + "{name: b, parent: {table: a, column: k, references: id}, targets: [dn0]}":  "exactly the targets",
		"{name: a, global: true, columns: [{name: id, expression: k}]}":                     "identifies a row",
		"{name: a, global: true, columns: [{name: code, expression: lower(code)}]}":         "unique key",
		"{name: a, shard: {column: k, function: mod}, columns: [{name: k, expression: 1}]}": "decides where",
	} {
		if _, err := planOf(t, tables); len(fault.List(err)) != 1 || fault.ExitCode(err) != fault.ExitConfig || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", tables, err, want)
		}
	}
}

func TestForeignKeysStayOnlyWhereTheyHold(t *testing.T) {
	const bByRef = "{name: b, shard: {column: ref, function: mod}}"
	for tables, want := range map[string]string{
		aByK + bUnderA:                      "shop_0.a shop_1.a",
		aByID + bByRef:                      "shop_0.a shop_1.a",
		"{name: a, global: true}," + bByRef: "shop_0.a shop_1.a",
		aSplit + bBound:                     "shop_0.a_0 shop_0.a_1 shop_0.a_2 shop_1.a_0 shop_1.a_1 shop_1.a_2",
		aSplit + bUnderA:                    "",
		aListed + bUnderA:                   "",
		aByK + bByRef:                       "",
		aByID + "{name: b, global: true}":   "",

		"{name: a, targets: [dn1]}, {name: b, targets: [dn1]}":                         "shop_1.a",
		"{name: a, targets: [dn1]}," + bByRef:                                          "",
		"{name: a, global: true, filter: k > 0}," + bByRef:                             "",
		"{name: a, shard: {column: id, function: hash}}," + bByRef:                     "",
		"{name: a, shard: {column: id, function: mod}, targets: [dn1, dn0]}," + bByRef: "",
	} {
		var parents []string
		for _, n := range mustBuild(t, tables).ByID("b").Placements[0].Nodes {
			for _, fk := range n.ForeignKeys {
				parents = append(parents, fk.Parent.String())
			}
		}
		if got := strings.Join(parents, " "); got != want {
			t.Errorf("%s: b refers to %q, want %q", tables, got, want)
		}
	}
}

func TestRuleFollowsTheParentAndNothingElse(t *testing.T) {
	rule := func(tables string) string { return mustBuild(t, tables).ByID("b").Rule }
	if rule(aByID+bUnderA) == rule(aByK+bUnderA) {
		t.Error("the child's rule did not change with its parent's")
	}
	if rule(aByID+bUnderA) != rule(cUnderB+bUnderA+aByID) {
		t.Error("another table changed the rule")
	}
}

func TestMergedChildrenJoinTheParentOfTheirNumber(t *testing.T) {
	cfg := configOf(t, 2, "{name: a, merge: ['a_*'], shard: {column: k, function: mod}}, {name: b, merge: ['b_*'], parent: {table: a, column: ref, references: id}}")
	origin := func(table string) Origin { return Origin{Name: schema.Name{DB: "shop", Table: table}} }
	a, b := input("a", ""), input("b", "")
	a.Origins, b.Origins = []Origin{origin("a_1"), origin("a_11")}, []Origin{origin("b_11"), origin("b_1")}
	plan, err := Build(cfg, []Input{a, b})
	if err != nil {
		t.Fatal(err)
	}
	if got := plan.ByID("b").JoinsAt(origin("b_11"))[0].Table.Table; got != "a_11" {
		t.Errorf("b_11 joins %s", got)
	}
	b.Origins[0] = origin("b_2")
	if _, err := Build(cfg, []Input{a, b}); err == nil {
		t.Error("b_2 has no parent table, and was accepted")
	}
}

func TestCaseMattersOnlyWhereTheSourceSaysSo(t *testing.T) {
	cfg := configOf(t, 1, "{name: 'log_*', exclude: true}, {name: Orders}, {name: 'L*'}")
	for table, want := range map[string][2]bool{"Orders": {true, true}, "orders": {false, true}, "Log_1": {true, false}} {
		origin := Origin{Name: schema.Name{DB: "shop", Table: table}}
		if got := [2]bool{Covers(cfg, origin, false), Covers(cfg, origin, true)}; got != want {
			t.Errorf("%s is covered %v without and with folding, want %v", table, got, want)
		}
	}
}

func TestThousandTablesOnManyShards(t *testing.T) {
	var inputs []Input
	for i := range 1000 {
		inputs = append(inputs, input(fmt.Sprint("t", i), "t0"))
	}
	plan, err := Build(configOf(t, 64, "{name: 't*', shard: {column: k, function: mycat.PartitionByMurmurHash}}"), inputs)
	if err != nil || len(plan.Nodes) != 64000 {
		t.Fatal(err)
	}
}
