/*
 * Extinction over echo on a complete graph of N (4 or 5), where every process
 * initiates. A start or a delivery is one step, and the variables are those of
 * algorithm/wave, so SPIN and "hustings check --no-reduction" must count the
 * same states.
 */

#define ANNOUNCE 255 /* any other message is the root of a wave */
#define NONE     255
#define PORTS    (N - 1)

/* Ports lead to the other processes in order. */
#define peer(port)     (port < _pid -> port : port + 1)
#define inbound(port)  link[_pid * PORTS + port]
#define outbound(port) link[peer(port) * PORTS + (port < _pid -> _pid - 1 : _pid)]

/* A link carries at most one token of each wave, and the announcement. */
chan link[N * PORTS] = [N + 1] of { byte };
bit decided[N];
hidden byte message, out;

inline spread(what, except) {
	for (out : 0 .. PORTS - 1) {
		if
		:: out != except -> outbound(out) ! what
		:: else
		fi
	}
}

inline join(from) {
	parent = from;
	awaited = PORTS;
	spread(root, from)
}

inline announce(except) {
	decided[_pid] = true;
	spread(ANNOUNCE, except)
}

inline receive(from) {
	inbound(from) ? message;
	if
	:: message < root -> root = message; join(from)
	:: else
	fi;
	if
	:: message == root ->
		awaited--;
		if
		:: awaited == 0 && parent == NONE -> assert(_pid == 0); announce(NONE)
		:: awaited == 0 && parent != NONE -> outbound(parent) ! root
		:: else
		fi
	:: message == ANNOUNCE && !decided[_pid] -> announce(from)
	:: else
	fi;
	skip
}

active [N] proctype process() {
	byte root = _pid, parent, awaited;

	d_step { join(NONE); skip }
end:
	do
	:: d_step { receive(0) }
	:: d_step { receive(1) }
	:: d_step { receive(2) }
#if N > 4
	:: d_step { receive(3) }
#endif
	od
}

/* When all is quiet, everyone knows the leader. */
active proctype judge() {
end:
	do
	:: d_step { timeout; for (out : 0 .. N - 1) { assert(decided[out]) }; skip }
	od
}
