package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/binsync/binsync/pkg/fault"
)

const sample = `name: shop
state_dir: ./state
listen: 127.0.0.1:9410
sources:
  - name: old
    url: mysql://binsync:${PASSWORD}@db-old.example.com:3307/shop
targets:
  - {name: dn0, url: "mysql://binsync:${PASSWORD}@db-a.example.com/shop_0"}
  - {name: dn1, url: "mysql://binsync:p%40ss@[::1]/shop_1"}
tables:
  - name: orders
    shard: {column: customer_id, function: mod}
  - name: couriers
    targets: [dn1]
`

const secret = "s3cr@t:/#%41?${HOME}"

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, dir, text string) *Config {
	t.Helper()
	cfg, err := Load(write(t, dir, "binsync.yaml", text))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestLoad(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	dir := t.TempDir()
	cfg := load(t, dir, sample+"tuning: {memory: 64MiB, lanes: 010, chunk_rows: 1_000, timeout: 5s, defer_indexes: no}\n")
	source := cfg.Sources[0].Endpoint
	equal(t, "state_dir", cfg.StateDir, filepath.Join(dir, "state"))
	equal(t, "source", source.User+" "+source.Address+" "+source.Database, "binsync db-old.example.com:3307 shop")
	equal(t, "password", string(source.Password), secret)
	equal(t, "timeout", source.Timeout, 5*time.Second)
	equal(t, "default port", cfg.Targets[0].Endpoint.Address, "db-a.example.com:3306")
	equal(t, "IPv6 address", cfg.Targets[1].Endpoint.Address, "[::1]:3306")
	equal(t, "escaped password", string(cfg.Targets[1].Endpoint.Password), "p@ss")
	equal(t, "tuning", cfg.Tuning, Tuning{
		Memory: 64 << 20, CopyWorkers: 4, Lanes: 10, ChunkRows: 1000, Round: time.Minute, Timeout: 5 * time.Second,
	})
	if printed := fmt.Sprintf("%+v", cfg); strings.Contains(printed, "s3cr") || strings.Contains(printed, "p%40ss") {
		t.Errorf("printing the config shows a password: %s", printed)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	dir := t.TempDir()
	want := load(t, dir, sample)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM":              "\uFEFF" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + sample + "---\n",
		"empty sections":   sample + "tuning:\nthrottle: {}",
		"merge key":        strings.Replace(sample, "{column: customer_id,", "{<<: {column: customer_id},", 1),
	} {
		if got := load(t, dir, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTextStaysAsWritten(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	text := strings.NewReplacer("name: shop", "name: 007", "dn1", "1e3", "couriers", "2024-01-01", "function: mod",
		"function: map, map: [{values: [1.50, true, 18446744073709551615, '${id}'], target: 1e3}]").Replace(sample)
	cfg := load(t, t.TempDir(), text)
	equal(t, "names", cfg.Name+" "+cfg.Targets[1].Name+" "+cfg.Tables[1].Name, "007 1e3 2024-01-01")
	equal(t, "values", strings.Join(cfg.Tables[0].Shard.Map[0].Values, " "), "1.50 true 18446744073709551615 ${id}")
}

func TestPathsAndSecretsInFiles(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TARGET_URL", "mysql://u:a%2F${b}@h/shop_0")
	write(t, home, "password", "\uFEFF two words \r\n")
	cfg := load(t, dir, `
name: shop
state_dir: ~/state
sources:
  - name: old
    url: mysql://binsync@localhost/shop
    socket: run/mysqld.sock
    password_file: ~/password
    read_from: standby
    replicas: [{name: standby, url: "mysql://binsync@standby"}]
targets:
  - name: new
    url: ${TARGET_URL}
tables: [{name: "*"}]`)
	source := cfg.Sources[0].Endpoint
	equal(t, "state_dir", cfg.StateDir, filepath.Join(home, "state"))
	equal(t, "socket", source.Network+" "+source.Address, "unix "+filepath.Join(dir, "run/mysqld.sock"))
	equal(t, "password", string(source.Password), " two words ")
	equal(t, "replica's database", cfg.Sources[0].ReadReplica().Endpoint.Database, "shop")
	equal(t, "password in a whole URL", string(cfg.Targets[0].Endpoint.Password), "a/${b}")
}

func TestAnyPasswordWorksThroughAVariable(t *testing.T) {
	t.Setenv("PASSWORD", "")
	rapid.Check(t, func(rt *rapid.T) {
		password := rapid.StringMatching(`[ -~é\n]*`).Draw(rt, "password")
		t.Setenv("PASSWORD", password)
		ep, err := parseURL("mysql://u:${PASSWORD}@h/d")
		if err != nil || string(ep.Password) != password || ep.User != "u" || ep.Address != "h:3306" {
			rt.Fatalf("got %+v, %v", ep, err)
		}
	})
}

func TestMistakes(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	const url = "mysql://binsync:${PASSWORD}@db-old.example.com:3307/shop"
	for _, c := range []struct{ old, new, want string }{
		{"state_dir:", "statedir:", `binsync.yaml:2: unknown key "statedir" in the config`},
		{"state_dir: ./state", "sorces:", `unknown key "sorces"`},
		{"column:", "colum:", `binsync.yaml:12: unknown key "colum" in tables[0].shard`},
		{"state_dir: ./state", "name: again", `"name" already defined`},
		{"./state", "${UNSET_DIR}", "variable UNSET_DIR is not set"},
		{url, "mysql://u:${UNSET}@h/d", "source old: url: variable UNSET is not set"},
		{url, "mysql://u:s3cr%t@h/d", "two hex digits"},
		{url, "u:s3cr@tcp(h)/d", "does not start with mysql://"},
		{url, "mysql://u:s3cr@h:port/d", "host or port"},
		{url, "mysql://u:s3cr@h:70000/d", "host or port"},
		{url, "mysql://u:s3cr@h", "names no database"},
		{url, "mysql://u:s3cr@h/d?tls=true", "no parameters"},
		{url, url + "\n    password_file: p", "holds a password too"},
		{url, url + "\n    read_from: nobody", "not a replica"},
		{url, url + "\n    tls: {mode: on}", `unknown mode "on"`},
		{url, url + "\n    tls: {cert: c.pem}", "cert and key go together"},
		{url, url + "\n    tls: {ca: binsync.yaml}", "holds no certificate"},
		{`"mysql://binsync:p%40ss@[::1]/shop_1"`, "mysql://u:a,s3cr@h/d", "unknown key in targets[1]"},
		{"[dn1]", "dn1", "tables[1].targets must be a list"},
		{"name: old", "name: dn0", "two servers are named dn0"},
		{"name: shop", "name: a/b", "not usable"},
		{"127.0.0.1:9410", "9410", "HOST:PORT"},
		{"tables:", "tuning: {round: 60}\ntables:", "with its unit"},
		{"tables:", "tuning: {memory: '1,5GB'}\ntables:", "write a size"},
		{"tables:", "tuning: {lanes: 0}\ntables:", "tuning.lanes is out of range"},
		{"tables:", "---\ntables:", "second YAML document"},
		{"  - name: old", "\t- name: old", "indent with spaces"},
		{sample, "# nothing\n", "is empty"},
	} {
		_, err := Load(write(t, t.TempDir(), "binsync.yaml", strings.Replace(sample, c.old, c.new, 1)))
		if fault.ExitCode(err) != fault.ExitConfig || len(fault.List(err)) != 1 ||
			!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cr") {
			t.Errorf("%q: got %v, want one config error with %q and no password", c.new, err, c.want)
		}
	}
}

func TestTLSDefaults(t *testing.T) {
	for _, c := range []struct {
		host string
		tls  TLS
		want string
	}{
		{"127.0.0.1", TLS{}, "off"},
		{"localhost", TLS{}, "off"},
		{"db.example.com", TLS{}, "optional=true verified=false"},
		{"db.example.com", TLS{Mode: "disabled"}, "off"},
		{"127.0.0.1", TLS{Mode: "required"}, "optional=false verified=false"},
		{"db.example.com", TLS{Mode: "verify_identity"}, "optional=false verified=true"},
	} {
		ep, err := Resolve("s", Connection{URL: "mysql://u@" + c.host + "/d", TLS: c.tls})
		if err != nil {
			t.Fatal(err)
		}
		got := "off"
		if ep.TLS != nil {
			got = fmt.Sprintf("optional=%t verified=%t", ep.TLSOptional, !ep.TLS.InsecureSkipVerify)
		}
		equal(t, c.host+" "+c.tls.Mode, got, c.want)
	}
}
