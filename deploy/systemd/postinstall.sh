#!/bin/sh
set -e
getent passwd binsync >/dev/null ||
  useradd --system --user-group --home-dir /var/lib/binsync --shell /usr/sbin/nologin binsync
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
fi
