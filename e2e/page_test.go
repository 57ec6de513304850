package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

// render returns the status page as Chromium has it once its scripts have run.
func render(t *testing.T, j *rig.Job) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=1500", "--dump-dom", "http://" + j.Listen,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), "chromium", args...).Output()
	must(t, err)
	return string(dom)
}

func TestStatusPage(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not installed")
	}
	j := rig.New(t, rig.Options{})
	const table = "`<img src=x onerror=alert(1)>`"
	j.Source.Exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, k VARCHAR(20)); INSERT INTO " + table + " VALUES (1, 'a'), (2, 'a'), (3, 'b')")
	j.Tables = `- {name: "*", shard: {column: k, function: map, map: [{values: [a], target: dn0}, {values: [b], target: dn1}]}}`
	j.Start()
	j.Wait()
	j.Targets[1].Exec("DELETE FROM " + table)
	j.Run("verify").Expect(4)
	j.Source.Exec("INSERT INTO " + table + " VALUES (4, '<i>c</i>')")
	j.Halts()

	dom := render(t, j)
	for _, want := range []string{
		`<li aria-current="step">streaming</li>`, `<td class="">&lt;img src=x onerror=alert\(1\)&gt;</td>`,
		`Halted\. </strong>[^<]*&lt;i&gt;c&lt;/i&gt;[^<]*<p><b>Fix: </b>\w`, `>dn0</text><text[^>]*>\d rows<`, `>not connected<`,
		`Rows that differ</th>.*&gt;</td><td class="number">1<`, `<path class="series changes" d="M`, `id="offline"[^>]* hidden`,
	} {
		if !regexp.MustCompile(want).MatchString(dom) {
			t.Errorf("want %s", want)
		}
	}
	if strings.Contains(dom, `<img src="x"`) || strings.Contains(dom, "<i>") || regexp.MustCompile(`(src|href)="(https?:)?//`).MatchString(dom) {
		t.Error("a name became markup, or the page loads something from elsewhere")
	}
	if t.Failed() {
		t.Log(dom)
	}
}
