package election

// Algorithm describes an election algorithm to the hosts that run and judge it.
// Only New is required to simulate or check one.
type Algorithm struct {
	Name   string
	Idea   string // how it works, in a sentence or two
	Origin string // who devised it, and when

	// New builds one process.
	New func(Info) Process
	// Messages holds one value of each message type, so that a network can
	// decode them.
	Messages []Message

	Model  Model
	Winner Winner

	MessageBound Bound // on messages of ClassElection
	TimeBound    Bound // on when the last process decides, with the longest delay as the unit
}

// Model is what an algorithm assumes and claims. The zero value is the
// classic one: any connected network of reliable FIFO links, no clocks, no
// knowledge, any initiators and decisions that are final.
type Model struct {
	Network Network
	Timing  Timing
	Knows   Knowledge

	AllInitiate  bool // every process must be an initiator
	AnyOrder     bool // links need not be FIFO
	Revises      bool // a process may change its decision; judged when all is quiet
	OnePerTick   bool // in lock step, a link carries at most one message a tick
	SpanningTree bool // it ends with a minimum spanning tree in [View.Tree]
	Anonymous    bool // processes have no ids: see [Self]
	Draws        bool // it calls [Draw], and need end only with probability 1
}

// Network is a family of graphs.
type Network uint8

// The networks that an algorithm can ask for.
const (
	AnyNetwork Network = iota // strongly connected, directed or not
	Undirected                // connected, with two-way links
	OneWayRing                // one port in, one port out
	TwoWayRing                // two ports, each both ways
	Tree                      // undirected, without cycles
	Complete                  // a link between every pair
)

// Timing is what an algorithm assumes of delays.
type Timing uint8

// The timing models.
const (
	Asynchronous Timing = iota // a message takes any finite time
	BoundedDelay               // at most [Info.MaxDelay]; silence means a crash
	LockStep                   // exactly one tick; timers fire after a tick's deliveries
)

// Knowledge is a set of facts that a process is given in its [Info].
type Knowledge uint8

// The facts that an algorithm can ask for.
const (
	KnowsSize     Knowledge = 1 << iota // N
	KnowsDiameter                       // Diameter
	KnowsWeights                        // Weights
	KnowsMembers                        // Members and Position; on a Complete network only
)

// Instance is one election as seen from outside: what a winner and the bounds
// are computed from.
type Instance struct {
	IDs        []ID // by position
	Initiators []ID
	Dead       []ID // crashed before the election
	Edges      int  // undirected edges, or links if the network is directed
	Links      int  // one-way links: twice Edges if the network is undirected
	// Diameter returns the bound given to the processes, or else the true
	// diameter. It is costly on a large network, so it is computed on demand.
	Diameter func() int
}

// Winner says who must win.
type Winner struct {
	Rule string // in words, such as "largest id"
	// Of returns the winner's id. It is nil if any process may win.
	Of func(Instance) ID
}

// Bound is a proven limit on a cost.
type Bound struct {
	Formula string // such as "N(N+1)/2"
	// Of returns the limit, which saturates at the largest int64. It is nil if
	// none is claimed.
	Of func(Instance) int64
}

// NextInLine names the default way to choose a leader: all know the order of
// succession beforehand, and the first who can lead does.
const NextInLine = "next-in-line"
