package election

import (
	"cmp"
	"slices"
)

// Info is what a process knows when it is built. The fields after InPorts are
// zero unless the algorithm's [Model] asks for them. The slices may be shared
// between processes: never write to them.
type Info struct {
	ID        ID
	Initiator bool
	Directed  bool // whether links run one way
	Ports     int  // how many ports send
	InPorts   int  // how many receive; the same ports if not Directed

	N        int      // with KnowsSize: the number of processes
	Diameter int      // with KnowsDiameter: a bound on the diameter, in hops
	Weights  []Weight // with KnowsWeights: each link's weight, by port
	Members  []ID     // with KnowsMembers: every id, by position
	Position int      // with KnowsMembers: this process's index in Members
	MaxDelay Duration // under BoundedDelay: the longest that a message takes
}

// Peer returns the id behind a port. It needs [KnowsMembers], under which the
// ports lead to the other members in order of position.
func (i *Info) Peer(port Port) ID {
	if int(port) < i.Position {
		return i.Members[port]
	}
	return i.Members[port+1]
}

// PortTo returns the port that leads to id, or [NoPort] for a stranger or for
// the process itself. It needs [KnowsMembers].
func (i *Info) PortTo(id ID) Port {
	switch position := slices.Index(i.Members, id); {
	case position < 0 || position == i.Position:
		return NoPort
	case position < i.Position:
		return Port(position)
	default:
		return Port(position - 1)
	}
}

// Weight is a link's cost, made distinct by the ids at its ends.
type Weight struct {
	Cost      float64
	Low, High ID
}

// Compare orders weights by cost, then by the smaller id, then by the larger.
func (w Weight) Compare(other Weight) int {
	return cmp.Or(
		cmp.Compare(w.Cost, other.Cost),
		cmp.Compare(w.Low, other.Low),
		cmp.Compare(w.High, other.High),
	)
}
