// Package spread tells every process who has won.
package spread

import "github.com/hustings/hustings/election"

// Announce names the winner.
type Announce struct {
	election.Announcement
	Leader election.ID
}

// Result is embedded by a process that announces winners. It passes on the
// first announcement only, which takes N messages on a one-way ring and 2E−N+1
// on an undirected network.
type Result struct {
	ports    int32
	directed bool
	known    bool
}

// New returns the Result of a process that has heard nothing yet.
func New(info election.Info) Result {
	return Result{ports: int32(info.Ports), directed: info.Directed}
}

// Known reports whether this process has made or heard an announcement.
func (r *Result) Known() bool { return r.known }

// Announce decides on leader and tells the others.
func (r *Result) Announce(env election.Env, leader election.ID) {
	env.Decide(leader)
	r.known = true
	Send(env, int(r.ports), election.NoPort, Announce{Leader: leader})
}

// Hear handles m, an [Announce] that arrived on a port.
func (r *Result) Hear(env election.Env, from election.Port, m election.Message) {
	if r.known {
		return
	}
	r.known = true
	env.Decide(m.(Announce).Leader)
	if r.directed {
		from = election.NoPort // no port leads back
	}
	Send(env, int(r.ports), from, m)
}

// Send sends m on each of a process's ports but one, which may be NoPort.
func Send(env election.Env, ports int, except election.Port, m election.Message) {
	for port := range election.Port(ports) {
		if port != except {
			env.Send(port, m)
		}
	}
}
