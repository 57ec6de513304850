package config

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// surroundings completes the parts of configs that the manual shows.
const surroundings = `
name: shop
sources: [{name: old, url: "mysql://u@h/shop"}]
targets: [{name: dn0, url: "mysql://u@h/0"}, {name: dn1, url: "mysql://u@h/1"}, {name: dn2, url: "mysql://u@h/2"}, {name: dn3, url: "mysql://u@h/3"}]
tables: [{name: regions, global: true}]`

func manual(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../../*.md")
	docs, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(top, docs...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// A block fenced as yaml is a config, some of its sections, some table entries, or the settings of
// one entry. Other programs' YAML is fenced as yml.
func TestEveryConfigInTheManualLoads(t *testing.T) {
	blocks := 0
	for path, page := range manual(t) {
		for _, block := range regexp.MustCompile("(?sm)^ *```yaml\n(.*?)^ *```").FindAllStringSubmatch(page, -1) {
			blocks++
			if err := loadExample(t, block[1]); err != nil {
				t.Errorf("%s: %v\n%s", path, err, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("the manual shows no config")
	}
}

func TestTheChartsExampleLoads(t *testing.T) {
	var values struct{ Jobs []struct{ Config string } }
	text, err := os.ReadFile("../../deploy/helm/binsync/example-values.yaml")
	if err != nil || yaml.Unmarshal(text, &values) != nil || len(values.Jobs) == 0 {
		t.Fatalf("no jobs: %v", err)
	}
	for _, job := range values.Jobs {
		if err := loadExample(t, job.Config); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryKeyIsInTheManual(t *testing.T) {
	var all strings.Builder
	for _, page := range manual(t) {
		all.WriteString(page)
	}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		for key, field := range fieldsOf(of) {
			if !regexp.MustCompile("[`.]" + key + "[`:]|\\b" + key + ": ").MatchString(all.String()) {
				t.Errorf("no page describes %s of %s", key, of.Name())
			}
			// The pages about rules have the settings of tables.
			if field.Type.Kind() == reflect.Struct {
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[Config]())
	visit(reflect.TypeFor[Server]())
}

func loadExample(t *testing.T, example string) error {
	t.Helper()
	dir := t.TempDir()
	for _, name := range variable.FindAllStringSubmatch(example, -1) {
		t.Setenv(name[1], "value")
	}
	write(t, dir, "file", keyPair(t))
	example = regexp.MustCompile(`\b(ca|cert|key|password_file): [~./][\w./-]+`).ReplaceAllString(example, "$1: file")

	var document yaml.Node
	var whole, shown map[string]yaml.Node
	if err := errors.Join(yaml.Unmarshal([]byte(surroundings), &whole), yaml.Unmarshal([]byte(example), &document)); err != nil {
		return err
	}
	root := document.Content[0]
	if _, section := fieldsOf(reflect.TypeFor[Config]())[root.Content[0].Value]; root.Kind == yaml.MappingNode && !section {
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "name"}, &yaml.Node{Kind: yaml.ScalarNode, Value: "orders"})
		root = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{root}}
	}
	if root.Kind == yaml.SequenceNode {
		whole["tables"] = *root
	} else if err := root.Decode(&shown); err != nil {
		return err
	}
	maps.Copy(whole, shown)
	text, err := yaml.Marshal(whole)
	if err == nil {
		_, err = Load(write(t, dir, "binsync.yaml", string(text)))
	}
	return err
}

// keyPair is a certificate and its key, good for every file that an example names.
func keyPair(t *testing.T) string {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	pair := server.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}
