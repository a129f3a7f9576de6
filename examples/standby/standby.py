#!/usr/bin/env python3
"""A warm standby that works only while it leads. Its arguments are those of "hustings campaign"."""
import json, queue, subprocess, sys, threading, time

CLOCK = getattr(time, "CLOCK_BOOTTIME", None) or time.CLOCK_MONOTONIC_RAW  # Linux, or macOS
STEP_NS = 100_000_000  # the longest that one step of the work takes

hustings = subprocess.Popen(["hustings", "campaign", *sys.argv[1:]],
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
events = queue.Queue()

def listen():
    for line in hustings.stdout:
        events.put(json.loads(line))
    events.put({"event": "exited"})

threading.Thread(target=listen, daemon=True).start()
token, deadline = None, 0
while True:
    # After a pause of any length, this check alone keeps two leaders apart.
    leading = token and time.clock_gettime_ns(CLOCK) + STEP_NS < deadline
    if leading and events.empty():
        print("working with token", token, flush=True)  # send the token with every write
        time.sleep(0.05)
        continue
    match events.get():
        case {"event": "elected", "token": token, "deadline_ns": deadline}: pass
        case {"event": "renewed", "deadline_ns": deadline}: pass
        case {"event": "stop", "token": ended}:
            token = None
            print("done", ended, file=hustings.stdin, flush=True)
        case {"event": "exited"}: sys.exit(hustings.wait())
