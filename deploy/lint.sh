#!/usr/bin/env bash
# Checks the deployment files with the programs that will read them.
set -euo pipefail
cd "$(dirname "$0")/.."

actionlint
helm lint --quiet --strict deploy/helm/binsync --values deploy/helm/binsync/example-values.yaml \
  --set secrets.env.PASSWORD=x,secrets.files=certificates,storageClassName=fast
promtool test rules deploy/prometheus/alerts_test.yaml

# verify wants the program to exist, and only warns of a setting that it cannot read.
units=$(mktemp -d)
trap 'rm -r "$units"' EXIT
sed 's|/usr/bin/binsync|/bin/true|' deploy/systemd/binsync@.service >"$units/binsync@shop.service"
if ! findings=$(systemd-analyze verify --recursive-errors=no "$units/binsync@shop.service" 2>&1) || [ -n "$findings" ]; then
  echo "$findings"
  exit 1
fi
