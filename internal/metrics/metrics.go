// Package metrics presents a job's status to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/binsync/binsync/pkg/status"
)

// Handler serves the metrics of the report that it fetches at each scrape.
func Handler(report func() status.Report, version string) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector{report, version},
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct {
	report  func() status.Report
	version string
}

// Describe announces nothing, since series come and go with the report.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	r := c.report()
	// Prometheus keeps the label "job" for itself.
	s := series{out, prometheus.Labels{"name": r.Job}}
	s.with("version", c.version).gauge("build_info", "The running version; always 1.", 1)
	collectJob(s, &r)
	collectVerify(s, &r.Verify)
	for _, source := range r.Sources {
		collectSource(s.with("source", source.Name), source)
	}
	for _, target := range r.Targets {
		collectTarget(s.with("target", target.Name), target)
	}
	for _, table := range r.Tables {
		collectTable(s.with("table", table.Name), table)
	}
}

func collectJob(s series, r *status.Report) {
	s.with("phase", r.Phase).gauge("phase", "The current phase; always 1.", 1)
	s.with("mode", r.Mode).gauge("mode", "The current mode of /v1/mode; always 1.", 1)
	s.flag("paused", "1 while the job is paused.", r.Paused)
	s.flag("halted", "1 while the job needs a person.", r.Halt != nil)
	s.flag("retrying", "1 while a transient failure is being retried.", r.LastError != "")
	s.flag("throttled", "1 while a limit or a strained server holds the copy back.", r.Throttled)
	s.counter("retries_total", "Transient failures.", r.Retries)
	s.gauge("pending_refreshes", "Keys waiting to be read again from a source.", float64(r.PendingRefreshes))
	if !r.CheckpointAt.IsZero() {
		s.gauge("checkpoint_timestamp_seconds", "When the checkpoint was last saved.", float64(r.CheckpointAt.Unix()))
	}
}

func collectVerify(s series, v *status.Verify) {
	s.flag("verify_passed", "1 while a full verify of every table has passed and no row is known to differ.", v.Passed)
	s.gauge("verify_differences", "Rows that were found to differ and have not passed since.", float64(v.Differences))
	s.gauge("verify_changed_keys", "Changed rows that await a recheck.", float64(v.ChangedKeys))
	s.gauge("verify_changed_ranges", "Changed key ranges that await a recheck.", float64(v.ChangedRanges))
	s.counter("verify_rows_compared_total", "Rows compared.", v.RowsCompared)
	s.counter("verify_rows_repaired_total", "Rows repaired and compared again.", v.RowsRepaired)
	if !v.ComparedAt.IsZero() {
		s.gauge("verify_compared_timestamp_seconds", "The oldest of the tables' last full comparisons.", float64(v.ComparedAt.Unix()))
	}
	if !v.RecheckedAt.IsZero() {
		s.gauge("verify_rechecked_timestamp_seconds", "When changed rows were last rechecked.", float64(v.RecheckedAt.Unix()))
	}
}

func collectSource(s series, source status.Source) {
	s.flag("source_connected", "1 while the binlog connection is alive.", source.Connected)
	if source.LagSeconds != nil {
		s.gauge("lag_seconds", "How far the targets are behind the source; absent when unknown.", *source.LagSeconds)
	}
	if kept := source.Retention; kept != nil {
		s.gauge("binlog_retention_seconds", "How long the source keeps its binlog; absent if for good.", kept.Seconds)
		s.gauge("binlog_remaining_seconds", "Time until the source may purge binlog that the job needs.", kept.SecondsLeft)
	}
}

func collectTarget(s series, target status.Target) {
	s.counter("target_rows_written_total", "Rows written to the target.", target.RowsWritten)
	s.counter("target_rows_deleted_total", "Rows deleted on the target.", target.RowsDeleted)
	s.counter("target_commits_total", "Transactions committed on the target.", target.Commits)
}

func collectTable(s series, table status.Table) {
	s.counter("table_rows_copied_total", "Rows copied.", table.RowsCopied)
	s.gauge("table_rows_expected", "Rows copied plus an estimate of those left.", float64(table.RowsExpected()))
	s.flag("table_copied", "1 once the table's copy is complete.", table.Copied())
	s.counter("table_changes_total", "Row changes taken from the binlog.", table.Changes)
	s.gauge("table_orphans", "Child rows seen without a parent.", float64(table.Orphans))
}
