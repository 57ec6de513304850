#!/bin/sh
# A switch hook that gives a proxy the config of the side that is now live, and reloads it.
# It is safe to run twice.
#
# usage: reload-proxy.sh DIR COMMAND...
#
# DIR holds source.conf and targets.conf. The proxy reads DIR/live.conf, and COMMAND reloads it.
set -eu
dir=$1
shift
cp "$dir/$BINSYNC_TO.conf" "$dir/live.conf.new"
mv "$dir/live.conf.new" "$dir/live.conf"
exec "$@"
