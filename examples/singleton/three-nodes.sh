#!/bin/sh
# Runs job.sh on three members of a cluster on this machine, kills the one that
# leads, and shows who worked when. It needs hustings on the PATH.
set -eu
peers=${PEERS:-a=localhost:7401,b=localhost:7402,c=localhost:7403}
dir=$(mktemp -d)
trap 'kill $(cat "$dir"/*.pid); wait; rm -r "$dir"' EXIT
trap 'exit 1' HUP INT TERM
: >"$dir/work"

for name in a b c; do
	hustings run --name $name --peers "$peers" --log-level error -- "$(dirname "$0")/job.sh" "$dir/work" &
	echo $! >"$dir/$name.pid"
done

# await N waits, for half a minute at most, until the job has run under N tokens.
await() {
	tries=0
	until [ "$(uniq "$dir/work" | wc -l)" -ge "$1" ]; do
		[ $((tries += 1)) -le 300 ] || { echo "nobody was elected" >&2; exit 1; }
		sleep 0.1
	done
}

await 1
read -r leader _ <"$dir/work"
echo "kill -9 of $leader"
kill -9 "$(cat "$dir/$leader.pid")"
rm "$dir/$leader.pid"
await 2
uniq "$dir/work"
