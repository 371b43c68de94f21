#!/bin/sh
# Runs a command in a network namespace that has only loopback. Where the system has none to give, it runs the command as it is,
# and the command can tell by localcluster.IsOffline.
set -eu

if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
	exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo 'There is no private network namespace here: that needs Linux, unshare, ip and the right to make one.' >&2
exec "$@"
