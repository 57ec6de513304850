package metrics

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/pkg/status"
)

func scrape(t *testing.T, report status.Report) string {
	t.Helper()
	response := httptest.NewRecorder()
	Handler(func() status.Report { return report }, "1.2").ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	if response.Code != http.StatusOK {
		t.Fatal(response.Body)
	}
	return response.Body.String()
}

func fullReport() status.Report {
	return status.Report{
		Job: "shop", Phase: status.PhaseCopying, CheckpointAt: time.Now(),
		Sources: []status.Source{{Name: "old", LagSeconds: new(1.5), Retention: &status.Retention{}}, {Name: "cut"}},
		Targets: []status.Target{{Name: "dn0", RowsWritten: 7}},
		Tables:  []status.Table{{Name: "a\"b\n", State: status.PhaseCopying, RowsCopied: 5, RowsEstimated: 3}},
		Verify:  status.Verify{ComparedAt: time.Now(), RecheckedAt: time.Now()},
	}
}

func TestValues(t *testing.T) {
	text := scrape(t, fullReport())
	for _, want := range []string{
		`binsync_lag_seconds{name="shop",source="old"} 1.5`,
		`binsync_source_connected{name="shop",source="cut"} 0`,
		`binsync_target_rows_written_total{name="shop",target="dn0"} 7`,
		`binsync_table_rows_expected{name="shop",table="a\"b\n"} 5`,
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("no %s", want)
		}
	}
	if strings.Contains(text, `binsync_lag_seconds{name="shop",source="cut"}`) {
		t.Error("an unknown lag is reported as a number")
	}
}

func TestAlertsDashboardAndManualMatchTheMetrics(t *testing.T) {
	name := regexp.MustCompile(`\bbinsync_[a-z_]*[a-z]\b`)
	exported := scrape(t, fullReport())
	read := func(path string) string {
		text, err := os.ReadFile(filepath.Join("../..", path))
		if err != nil || !name.Match(text) {
			t.Fatalf("%s names no metric: %v", path, err)
		}
		return string(text)
	}
	for _, path := range []string{"deploy/prometheus/alerts.yaml", "deploy/grafana/dashboard.json", "docs/monitoring.md"} {
		for _, used := range name.FindAllString(read(path), -1) {
			if !strings.Contains(exported, "\n"+used+"{") {
				t.Errorf("%s uses %s, which does not exist", path, used)
			}
		}
	}
	manual := read("docs/monitoring.md")
	for _, metric := range regexp.MustCompile(`# TYPE (binsync_\w+)`).FindAllStringSubmatch(exported, -1) {
		if !strings.Contains(manual, "`"+metric[1]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", metric[1])
		}
	}
}
