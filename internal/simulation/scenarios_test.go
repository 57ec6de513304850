package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

type scenario struct {
	name    string
	sources int
	tables  []*tableSpec
	rules   string
	plan    *router.Plan
}

func (s *scenario) spec(name string) *tableSpec {
	return s.tables[slices.IndexFunc(s.tables, func(t *tableSpec) bool { return t.name == name })]
}

type home = func(database, row) []int

func byColumn(column int) home {
	return func(_ database, r row) []int { return []int{r[column] % targetCount} }
}

func withParent(spec *tableSpec, column int) home {
	return func(d database, r row) []int {
		if parent := d[spec.name][r[column]]; parent != nil {
			return spec.home(d, parent)
		}
		return []int{0}
	}
}

func everywhere(database, row) []int { return []int{0, 1, 2} }

func nowhere(database, row) []int { return nil }

// child has the columns id, parent, region and n.
func child(name string, parent *tableSpec, onDelete, onUpdate schema.Action, h home) *tableSpec {
	if h == nil {
		h = withParent(parent, 1)
	}
	return &tableSpec{
		name: name, columns: []string{"id", "parent", "region", "n"},
		parent: parent.name, reference: 1, onDelete: onDelete, onUpdate: onUpdate, home: h,
	}
}

func unique(spec *tableSpec, column int) *tableSpec {
	spec.unique = column
	return spec
}

func scenarios() []*scenario {
	const (
		cascade, setNull = schema.Cascade, schema.SetNull
		byTenant         = "  - {name: accounts, shard: {column: tenant, function: mod}}\n"
		byRegion         = "  - {name: '*', shard: {column: region, function: mod}}\n"
		lookedUp         = "  - {name: orders, parent: {table: accounts, column: parent, references: id}}\n" +
			"  - {name: items, parent: {table: orders, column: parent, references: id}}\n"
	)
	region := byColumn(2)
	accounts := &tableSpec{name: "accounts", columns: []string{"id", "tenant", "u", "n"}, unique: 2, home: byColumn(1)}
	regions := &tableSpec{name: "regions", columns: []string{"id", "u", "n"}, unique: 1, home: everywhere}
	looseOrders := unique(child("orders", accounts, "", "", nil), 3)
	boundOrders := child("orders", accounts, cascade, cascade, nil)
	orders := unique(child("orders", accounts, cascade, cascade, region), 3)
	hiddenOrders := child("orders", accounts, cascade, cascade, nowhere)
	profiles := &tableSpec{name: "profiles", columns: []string{"id", "n", "region"}, parent: "accounts", onDelete: cascade, onUpdate: cascade, home: region}
	tree := &tableSpec{name: "tree"}
	*tree = *child("tree", tree, cascade, "", region)
	return []*scenario{
		{name: "direct", sources: 1, tables: []*tableSpec{accounts, regions}, rules: byTenant + "  - {name: regions, global: true}\n"},
		{name: "children", sources: 1, tables: []*tableSpec{accounts, looseOrders, child("items", looseOrders, "", "", nil)}, rules: byTenant + lookedUp},
		{name: "cascade", sources: 1, tables: []*tableSpec{accounts, orders, child("items", orders, cascade, setNull, region)}, rules: byTenant + byRegion},
		{name: "cascade-children", sources: 1, tables: []*tableSpec{accounts, boundOrders, child("items", boundOrders, setNull, cascade, nil)}, rules: byTenant + lookedUp},
		{name: "cascade-nulls-unique", sources: 1, tables: []*tableSpec{accounts, unique(child("seats", accounts, setNull, cascade, region), 1)}, rules: byTenant + byRegion},
		{name: "cascade-changes-key", sources: 1, tables: []*tableSpec{accounts, profiles, child("notes", profiles, cascade, cascade, region)}, rules: byTenant + byRegion},
		{name: "cascade-self", sources: 1, tables: []*tableSpec{tree}, rules: byRegion},
		{name: "cascade-unsynced", sources: 1, tables: []*tableSpec{accounts, hiddenOrders, child("items", hiddenOrders, cascade, cascade, region)},
			rules: byTenant + "  - {name: orders, exclude: true}\n" + byRegion},
		{name: "sources", sources: 2, tables: []*tableSpec{accounts}, rules: byTenant},
		{name: "sources-cascade", sources: 2, tables: []*tableSpec{accounts, orders, child("items", orders, cascade, setNull, region)}, rules: byTenant + byRegion},
	}
}

// build makes the plan with the real config reader and router.
func (s *scenario) build(t *testing.T) {
	t.Helper()
	var text strings.Builder
	text.WriteString("name: sim\nstate_dir: .\nsources:\n")
	for i := range s.sources {
		fmt.Fprintf(&text, "  - {name: s%d, url: 'mysql://u@127.0.0.1:%d/%s'}\n", i, 1+i, sourceDatabase)
	}
	text.WriteString("targets:\n")
	for i := range targetCount {
		fmt.Fprintf(&text, "  - {name: t%d, url: 'mysql://u@127.0.0.1:9/t%d'}\n", i, i)
	}
	path := filepath.Join(t.TempDir(), "binsync.yaml")
	if err := os.WriteFile(path, []byte(text.String()+"tables:\n"+s.rules), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var inputs []router.Input
	for _, spec := range s.tables {
		input := router.Input{ID: spec.name}
		name := schema.Name{DB: sourceDatabase, Table: spec.name}
		if input.Def, err = schema.Parse(name, spec.create(), nil); err != nil {
			t.Fatal(err)
		}
		for source := range s.sources {
			input.Origins = append(input.Origins, router.Origin{Source: source, Name: name})
		}
		inputs = append(inputs, input)
	}
	if s.plan, err = router.Build(cfg, inputs); err != nil {
		t.Fatal(err)
	}
}
