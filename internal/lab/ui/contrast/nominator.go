package contrast

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hustings/hustings/election"
)

// nominator hosts bully, and gives it the failure detector that it leaves to its host.
type nominator struct {
	world  *world
	info   election.Info
	bully  election.Process
	timers map[election.Timer]election.Time
	leader election.ID
	heard  election.Time // from its leader, or else when it last decided
}

func newNominator(w *world, id election.ID) nominator {
	info := election.Info{
		ID: id, Initiator: true, Ports: size - 1, InPorts: size - 1,
		Members: everyone(), Position: int(id - 1), MaxDelay: delay,
	}
	return nominator{world: w, info: info, bully: w.algorithm.New(info), timers: map[election.Timer]election.Time{}, heard: w.now}
}

// watch fires the timers that are due. A leader sends its heartbeat, and any other listens for one.
func (n *nominator) watch() {
	w, id := n.world, n.info.ID
	for _, timer := range slices.Sorted(maps.Keys(n.timers)) {
		if due, pending := n.timers[timer]; pending && due <= w.now {
			delete(n.timers, timer)
			n.bully.Timeout(n, timer)
		}
	}
	switch {
	case n.leader == id && w.beats():
		for port := range election.Port(n.info.Ports) {
			w.send(id, n.info.Peer(port), &w.Bully, "Heartbeat", func(p *process) { p.hearLeader(id) })
		}
	case n.leader != id && w.now.Sub(n.heard) >= silence:
		n.notice()
	}
}

// hearLeader takes a heartbeat. One from a better leader than its own calls for an
// election, or the two sides of a partition would never find each other again.
func (n *nominator) hearLeader(id election.ID) {
	if id == n.leader {
		n.heard = n.world.now
	} else if n.leader != election.None && id > n.leader {
		n.notice()
	}
}

func (n *nominator) notice() { n.bully.(election.Noticer).Notice(n) }

// The rest is bully's [election.Env].

func (n *nominator) Send(port election.Port, message election.Message) {
	from := n.info.ID
	n.world.send(from, n.info.Peer(port), &n.world.Bully, reflect.TypeOf(message).Name(), func(p *process) {
		p.bully.Receive(&p.nominator, p.info.PortTo(from), message)
	})
}

func (n *nominator) SetTimer(timer election.Timer, d election.Duration) {
	n.timers[timer] = n.Now().Add(d)
}

func (n *nominator) StopTimer(timer election.Timer) { delete(n.timers, timer) }
func (n *nominator) Now() election.Time             { return n.world.now }
func (n *nominator) Decide(leader election.ID)      { n.leader, n.heard = leader, n.Now() }
func (n *nominator) Halt()                          { panic("bully halted") }
