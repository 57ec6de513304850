package router

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

func configOf(t *testing.T, targets int, tables string) *config.Config {
	t.Helper()
	cfg := &config.Config{Sources: []config.Server{{Name: "old", Endpoint: mysqlconn.Endpoint{Database: "shop"}}}}
	for i := range targets {
		cfg.Targets = append(cfg.Targets, config.Server{Name: fmt.Sprint("dn", i), Endpoint: mysqlconn.Endpoint{Database: fmt.Sprint("shop_", i)}})
	}
	if err := yaml.Unmarshal([]byte("["+tables+"]"), &cfg.Tables); err != nil {
		t.Fatal(err)
	}
	return cfg
}

// input makes a table with the key id, an integer k, an integer ref that is a foreign key to
// parent.id, a unique case-insensitive code, and a virtual column v.
func input(name, parent string) Input {
	def := &schema.Table{Name: schema.Name{DB: "shop", Table: name}, Key: []int{0}}
	for _, column := range []string{"id", "k", "ref"} {
		def.Columns = append(def.Columns, schema.Column{Name: column, Kind: schema.Int, DataType: "int", Nullable: column != "id"})
	}
	def.Columns = append(def.Columns,
		schema.Column{Name: "code", Kind: schema.Text, DataType: "varchar", Charset: "utf8mb4", Collation: "utf8mb4_general_ci"},
		schema.Column{Name: "v", Kind: schema.Int, DataType: "int", Virtual: true})
	for _, unique := range []int{0, 3} {
		def.Indexes = append(def.Indexes, schema.Index{Unique: true, Parts: []schema.IndexPart{{Column: unique}}})
	}
	if parent != "" {
		def.ForeignKeys = []schema.ForeignKey{{Columns: []string{"ref"}, Parent: schema.Name{DB: "shop", Table: parent}, ParentColumns: []string{"id"}}}
	}
	return Input{ID: name, Def: def, Origins: []Origin{{Name: def.Name}}}
}

// planOf plans the tables a, b and c, each the child of the one before, on two targets.
func planOf(t *testing.T, tables string) (*Plan, error) {
	t.Helper()
	return Build(configOf(t, 2, tables), []Input{input("c", "b"), input("b", "a"), input("a", "")})
}

func mustBuild(t *testing.T, tables string) *Plan {
	t.Helper()
	plan, err := planOf(t, tables)
	if err != nil {
		t.Fatalf("%s: %v", tables, err)
	}
	return plan
}

// values reads a row in which - is NULL.
func values(text string) (row []schema.Value) {
	for field := range strings.FieldsSeq(text) {
		if row = append(row, []byte(field)); field == "-" {
			row[len(row)-1] = nil
		}
	}
	return row
}
