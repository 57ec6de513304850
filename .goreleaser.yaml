version: 2
project_name: binsync

builds:
  - main: ./cmd/binsync
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, docs, deploy]

nfpms:
  - formats: [deb]
    description: Moves live MySQL tables into shards with no downtime
    maintainer: binsync
    section: database
    dependencies: [passwd]
    # `binsync demo` starts throwaway servers.
    suggests: [mariadb-server]
    contents:
      - {src: deploy/systemd/binsync@.service, dst: /usr/lib/systemd/system/binsync@.service}
      - {dst: /etc/binsync, type: dir}
      - {src: README.md, dst: /usr/share/doc/binsync/README.md}
      - {src: docs, dst: /usr/share/doc/binsync/docs, type: tree}
      - {src: deploy/prometheus/alerts.yaml, dst: /usr/share/binsync/alerts.yaml}
      - {src: deploy/grafana/dashboard.json, dst: /usr/share/binsync/dashboard.json}
    scripts:
      postinstall: deploy/systemd/postinstall.sh

changelog:
  disable: true
