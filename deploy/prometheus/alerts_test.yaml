rule_files: [alerts.yaml]
tests:
  - name: a healthy job raises nothing, and its lag while copying is normal
    interval: 1m
    input_series:
      - {series: 'up{job="binsync", instance="a"}', values: 1x60}
      - {series: 'binsync_halted{name="shop"}', values: 0x60}
      - {series: 'binsync_phase{name="shop", phase="copying"}', values: 1x60}
      - {series: 'binsync_source_connected{name="shop", source="old"}', values: 1x60}
      - {series: 'binsync_lag_seconds{name="shop", source="old"}', values: 90x60}
      - {series: 'binsync_binlog_remaining_seconds{name="shop", source="old"}', values: 86000x60}
      - {series: 'binsync_binlog_retention_seconds{name="shop", source="old"}', values: 86400x60}
      - {series: 'binsync_retries_total{name="shop"}', values: 0x50 1x10}
      - {series: 'binsync_table_rows_copied_total{name="shop", table="t"}', values: 0+100x60}
    promql_expr_test:
      - {expr: 'ALERTS', eval_time: 60m, exp_samples: []}

  - name: a halt raises one alert, and a second as the binlog runs out
    interval: 1m
    input_series:
      - {series: 'binsync_halted{name="shop"}', values: 1x60}
      - {series: 'binsync_phase{name="shop", phase="copying"}', values: 1x60}
      - {series: 'binsync_source_connected{name="shop", source="old"}', values: 0x60}
      - {series: 'binsync_binlog_remaining_seconds{name="shop", source="old"}', values: 5400-60x60}
      - {series: 'binsync_binlog_retention_seconds{name="shop", source="old"}', values: 5400x60}
      - {series: 'binsync_table_rows_copied_total{name="shop", table="t"}', values: 7x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 40m
        exp_samples: [{labels: '{alertname="BinsyncHalted"}', value: 1}]
    alert_rule_test:
      - alertname: BinsyncBinlogExpiring
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: critical, name: shop, source: old}
            exp_annotations: {summary: old may purge binlog that shop needs in 30m 0s.}

  - name: each other trouble raises its own alert
    interval: 1m
    input_series:
      - {series: 'up{job="binsync", instance="a"}', values: 0x60}
      - {series: 'binsync_source_connected{name="cut", source="old"}', values: 0x60}
      - {series: 'binsync_lag_seconds{name="slow", source="old"}', values: 90x60}
      - {series: 'binsync_verify_differences{name="wrong"}', values: 3x60}
      - {series: 'binsync_retries_total{name="flaky"}', values: 0+1x60}
      - {series: 'binsync_phase{name="stuck", phase="copying"}', values: 1x60}
      - {series: 'binsync_table_rows_copied_total{name="stuck", table="t"}', values: 7x60}
    promql_expr_test:
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="BinsyncDown"}', value: 1}
          - {labels: '{alertname="BinsyncSourceDisconnected", name="cut"}', value: 1}
          - {labels: '{alertname="BinsyncLagging", name="slow"}', value: 1}
          - {labels: '{alertname="BinsyncRetrying", name="flaky"}', value: 1}
          - {labels: '{alertname="BinsyncCopyStalled", name="stuck"}', value: 1}
          - {labels: '{alertname="BinsyncDataDiffers", name="wrong"}', value: 1}
