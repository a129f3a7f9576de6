package engine

import (
	"fmt"

	"github.com/hustings/hustings/election"
)

// Network is the graph that messages cross.
type Network interface {
	// Nodes returns the number of nodes.
	Nodes() int
	// OutDegree returns how many ports a node sends on.
	OutDegree(node int) int
	// Link returns the node behind a port, and the port on which it receives.
	Link(node int, port election.Port) (to int, in election.Port)
}

// Complete is the network of that many nodes with a link between every pair.
// A node's ports lead to the others in order.
type Complete int

// Nodes returns the number of nodes.
func (c Complete) Nodes() int { return int(c) }

// OutDegree returns the number of other nodes.
func (c Complete) OutDegree(int) int { return int(c) - 1 }

// Link returns the node behind a port, and the port on which it receives.
func (Complete) Link(node int, port election.Port) (int, election.Port) {
	if int(port) < node {
		return int(port), election.Port(node - 1)
	}
	return int(port) + 1, election.Port(node)
}

// Conditions are what the network does to messages. The zero value is lock
// step: every message arrives, once, after one tick.
type Conditions struct {
	MinDelay, MaxDelay election.Duration // drawn evenly from this range; at least 1
	Loss               float64           // the chance that a message is lost
	Duplication        float64           // the chance that it arrives twice
	Reorder            bool              // whether it may overtake another on its link
}

// SetConditions changes the network for the messages sent from now on.
func (e *Engine) SetConditions(c Conditions) {
	c.MinDelay = max(c.MinDelay, 1)
	c.MaxDelay = max(c.MaxDelay, c.MinDelay)
	e.conditions = c
	faultless := c.MaxDelay == 1 && c.Loss == 0 && c.Duplication == 0 && len(e.cuts) == 0
	e.direct = faultless && e.links.stored != nil && e.config.Observe == nil
}

// Conditions returns the conditions in force.
func (e *Engine) Conditions() Conditions { return e.conditions }

type pair struct{ from, to int32 }

type link struct {
	to, port int32
	latest   election.Time // the last arrival scheduled, which FIFO must not precede
}

// linkTable finds the link behind a port. A dense network's links are not
// stored, as few of them may ever be used.
type linkTable struct {
	stored []link         // by node.firstLink + port; nil if dense
	latest map[pair]*page // if dense: by node and port/pageSize
}

const pageSize = 16

// page is link.latest for a run of one node's ports.
type page [pageSize]election.Time

// DenseDegree is the mean number of ports above which links are not stored.
const DenseDegree = 256

func newLinkTable(network Network, nodes []node) linkTable {
	total := 0
	for index := range nodes {
		nodes[index].ports = int32(network.OutDegree(index))
		total += int(nodes[index].ports)
	}
	if total > DenseDegree*len(nodes) {
		return linkTable{latest: map[pair]*page{}}
	}
	stored := make([]link, 0, total)
	for index := range nodes {
		nodes[index].firstLink = int32(len(stored))
		for port := range election.Port(nodes[index].ports) {
			to, in := network.Link(index, port)
			stored = append(stored, link{to: int32(to), port: int32(in)})
		}
	}
	return linkTable{stored: stored}
}

func (e *Engine) send(from int, port election.Port, message election.Message) {
	switch n := &e.nodes[from]; {
	case uint(port) >= uint(n.ports):
		panic(fmt.Sprintf("it sent %T on port %d, and it has %d ports", message, port, n.ports))
	case e.links.stored == nil:
		e.sendDense(from, port, message)
	default:
		e.transmit(from, port, &e.links.stored[int(n.firstLink)+int(port)], message)
	}
}

// sendDense sends over a link that is not stored.
func (e *Engine) sendDense(from int, port election.Port, message election.Message) {
	to, in := e.config.Network.Link(from, port)
	l := link{to: int32(to), port: int32(in)}
	key := pair{int32(from), int32(port / pageSize)}
	latest := e.links.latest[key]
	if latest != nil {
		l.latest = latest[port%pageSize]
	}
	e.transmit(from, port, &l, message)
	if l.latest <= e.now+1 && e.config.OnCrowded == nil {
		return // nothing can overtake it
	}
	if latest == nil {
		latest = new(page)
		e.links.latest[key] = latest
	}
	latest[port%pageSize] = l.latest
}

// transmit puts a message on a link, under whatever conditions hold.
func (e *Engine) transmit(from int, port election.Port, l *link, message election.Message) {
	p := parcel{message: message, to: l.to, from: int32(from), port: l.port, number: e.number}
	e.observe(Event{Kind: Sent, Node: from, Peer: int(l.to), Port: port, Number: p.number, Message: message})
	switch {
	case e.IsCut(from, int(l.to)):
		e.drop(&p, LinkCut)
	case e.happens(e.conditions.Loss):
		e.drop(&p, Lost)
	default:
		e.dispatch(l, p)
		if e.happens(e.conditions.Duplication) {
			e.dispatch(l, p)
		}
	}
}

func (e *Engine) happens(chance float64) bool { return chance > 0 && e.random.Float64() < chance }

func (e *Engine) dispatch(l *link, p parcel) {
	delay := e.conditions.MinDelay
	if spread := e.conditions.MaxDelay - delay; spread > 0 {
		delay += election.Duration(e.random.Int64N(int64(spread) + 1))
	}
	arrival := later(e.now, delay)
	if !e.conditions.Reorder {
		arrival = max(arrival, l.latest)
	}
	if arrival == l.latest && e.config.OnCrowded != nil {
		e.config.OnCrowded(int(p.from), int(p.to))
	}
	l.latest = max(l.latest, arrival)
	if arrival-e.now < wheelSize && arrival != Never {
		e.wheel.push(arrival, p)
	} else {
		e.agenda.add(task{at: arrival, kind: deliveryTask, parcel: p})
	}
}

func (e *Engine) drop(p *parcel, cause Cause) {
	event := p.event(Dropped)
	event.Cause = cause
	e.observe(event)
}
