groups:
  - name: binsync
    rules:
      - alert: BinsyncDown
        expr: up{job="binsync"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Restart it before the source purges its binlog."
      - alert: BinsyncHalted
        expr: binsync_halted == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} is halted. `binsync status` gives the cause and the fix."
      - alert: BinsyncDataDiffers
        expr: binsync_verify_differences > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} rows of {{ $labels.name }} differ from the source. `binsync verify` names them."
      - alert: BinsyncBinlogExpiring
        expr: binsync_binlog_remaining_seconds < binsync_binlog_retention_seconds / 2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} may purge binlog that {{ $labels.name }} needs in {{ $value | humanizeDuration }}."
      - alert: BinsyncSourceDisconnected
        expr: binsync_source_connected == 0 unless on (instance, name) (binsync_paused == 1 or binsync_halted == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} is not following {{ $labels.source }}, so its lag is unknown."
      # The copy and the stream take turns, so a lag of a round or two is normal while copying.
      - alert: BinsyncLagging
        expr: binsync_lag_seconds > 60 unless on (instance, name) binsync_phase{phase="copying"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} is {{ $value | humanizeDuration }} behind {{ $labels.source }}."
      - alert: BinsyncRetrying
        expr: increase(binsync_retries_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} keeps failing and retrying. `binsync status` shows the last error."
      - alert: BinsyncCopyStalled
        expr: >-
          sum by (instance, name) (increase(binsync_table_rows_copied_total[10m])) == 0
          and on (instance, name) binsync_phase{phase="copying"}
          unless on (instance, name) (binsync_paused == 1 or binsync_halted == 1)
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} copies no rows. `binsync status` says what it waits for."
