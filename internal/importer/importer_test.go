package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/binsync/binsync/internal/locate"
	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func importMycat(dir, encoding string) (Result, error) {
	return Mycat(MycatOptions{SchemaFile: filepath.Join(dir, "schema.xml"), RuleFile: filepath.Join(dir, "rule.xml"), Encoding: encoding})
}

func importSphere(dir, encoding string) (Result, error) {
	return ShardingSphere(SphereOptions{File: filepath.Join(dir, "sharding.yaml"), Encoding: encoding})
}

// expect loads the config as a user would, and routes keys by it.
func expect(t *testing.T, r Result, routes map[string]string, notes ...string) *config.Config {
	t.Helper()
	if strings.Contains(r.Config, "top-secret") {
		t.Error("the config holds a password")
	}
	for _, name := range r.Variables {
		t.Setenv(name, "mysql://app:p@old.example.com/parcels")
	}
	path := filepath.Join(t.TempDir(), "binsync.yaml")
	if err := os.WriteFile(path, []byte(r.Config), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg := must(config.Load(path))
	for question, want := range routes {
		words := strings.Fields(question)
		answer, err := locate.Find(t.Context(), cfg, words[0], words[1:])
		var got []string
		for _, place := range answer.Places {
			got = append(got, place.Target+":"+place.Database+"."+place.Table)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("route %s = %v (%v), want %q", question, got, err, want)
		}
	}
	for _, note := range notes {
		if !strings.Contains(strings.Join(r.Notes, "\n"), note) {
			t.Errorf("no note says %q:\n%s", note, r.Config)
		}
	}
	return cfg
}

func TestMycat(t *testing.T) {
	cfg := expect(t, must(importMycat("testdata", "utf-8")), map[string]string{
		"orders -6": "dn2:parcels_0.orders", "refunds 7": "dn3:parcels_1.refunds",
		"customers 北京": "dn3:parcels_1.customers", "addresses 上海": "dn1:parcels_1.addresses", "customers 广州": "",
		"scans 4": "dn1:parcels_1.scans_1", "labels a": "dn1:parcels_1.labels", "other 1": "dn0:parcels_0.other",
		"regions 1": "dn0:parcels_0.regions dn1:parcels_1.regions dn2:parcels_0.regions dn3:parcels_1.regions",
		"routes 1":  "", "stops 1": "", "audits 1": "",
	}, "routes is left out: distribute", "stops is left out: its parent routes", "com.example.ByOwnCode", "cramped is left out: property count is 4")
	if west := cfg.Targets[2].Endpoint; west.Address != "west.example.com:3307" || west.User != "app@west" {
		t.Errorf("dn2 is %+v", west)
	}
}

func TestShardingSphere(t *testing.T) {
	expect(t, must(importSphere("testdata", "utf-8")), map[string]string{
		"orders 3 6": "ds_1:parcels_1.orders_2", "orders id=5 customer_id=2": "ds_0:parcels_0.orders_1", "orders 3": "",
		"customers 4": "ds_0:parcels_0.customers", "scans 30": "ds_1:parcels_1.scans_3", "scans 25": "ds_0:parcels_0.scans_2",
		"events 2024-02-29": "ds_0:parcels_0.events_202402", "couriers 1": "ds_1:parcels_1.couriers",
		"regions 1": "ds_1:parcels_1.regions ds_0:parcels_0.regions", "audits 1": "", "routes 1": "",
	}, "audits is left out: its hint strategy", "routes is left out: algorithm-expression: >>>", "!MASK", "single tables *.*")
}

// resave copies the samples, each file's text changed by edit.
func resave(t *testing.T, edit func(text string) string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.*"))) {
		if err := os.WriteFile(path, []byte(edit(string(must(os.ReadFile(path))))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func inGBK(text string) string {
	return must(simplifiedchinese.GBK.NewEncoder().String(strings.ReplaceAll(text, "UTF-8", "GBK")))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, c := range map[string]struct {
		encoding string
		edit     func(string) string
	}{
		"BOM and CRLF": {"utf-8", func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }},
		"GBK":          {"gbk", inGBK},
		"UTF-16": {"utf-8", func(text string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "UTF-8", "UTF-16")))
		}},
	} {
		dir := resave(t, c.edit)
		for _, read := range []func(string, string) (Result, error){importMycat, importSphere} {
			if got, err := read(dir, c.encoding); got.Config != must(read("testdata", "utf-8")).Config {
				t.Errorf("%s gives another config (%v):\n%s", name, err, got.Config)
			}
		}
	}
}

func TestUndeclaredEncodingIsNotGuessed(t *testing.T) {
	expect(t, must(importMycat(resave(t, inGBK), "utf-8")), map[string]string{"customers 北京": ""}, "cities.txt is not UTF-8")
}

func TestEntitiesAreNotRead(t *testing.T) {
	edits := strings.NewReplacer(`SYSTEM "schema.dtd"`, `[<!ENTITY more SYSTEM "cities.txt">]`, "<!-- 包裹 -->", "&more;")
	if _, err := importMycat(resave(t, edits.Replace), "utf-8"); fault.ExitCode(err) != fault.ExitConfig || !strings.Contains(err.Error(), "schema.xml:4") {
		t.Errorf("got %v", err)
	}
}

func TestNodeLists(t *testing.T) {
	got := compact(must(groovyList("a.t${8..<11}, b.t_${['x', 'y']} ,c.t${(9..10).collect{it.toString().padLeft(2,'0')}}")))
	if want := []string{"a.t{8..10}", "b.t_x", "b.t_y", "c.t{09..10}"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, text := range []string{"t${0..999}${0..999}", "t${5..1}", "t${f(1)}", "t$x", "t${0..99999999999999999999}"} {
		if names, err := groovyList(text); err == nil {
			t.Errorf("%s gives %d names", text, len(names))
		}
	}
}
