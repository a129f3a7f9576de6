#!/bin/sh
# A job that must never run twice at once. It knows nothing of elections.
while :; do
	echo "$HUSTINGS_NAME is working, with token $HUSTINGS_TOKEN" >>"$1"
	sleep 0.1
done
