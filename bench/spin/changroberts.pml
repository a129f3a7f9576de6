/*
 * Chang and Roberts on a one-way ring of N with ascending ids, where every
 * process initiates. All variables are local and each link is declared
 * exclusive, which is what SPIN's partial-order reduction needs. A process that
 * never learns the leader is an invalid end state.
 */

mtype = { token, announce };

chan link[N] = [N + 1] of { mtype, byte };

active [N] proctype process() {
	chan in = link[_pid], out = link[(_pid + 1) % N];
	xr in;
	xs out;
	byte id;

	out ! token, _pid;
	do
	:: in ? token, id ->
		if
		:: id < _pid -> out ! token, id
		:: id == _pid -> assert(_pid == 0); out ! announce, id
		:: else
		fi
	:: in ? announce, id ->
		if
		:: id != _pid -> out ! announce, id
		:: else
		fi;
		break
	od
}
