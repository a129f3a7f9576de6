package checker

import (
	"sync"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/checker/intern"
	"github.com/hustings/hustings/internal/lab/instance"
)

// rules says which schedules a search covers, and which short cuts it takes.
type rules struct {
	timing     election.Timing   // under Asynchronous, a timer may fire at any moment
	maxDelay   election.Duration // 0 under Asynchronous
	reorder    bool
	loss       bool
	crashes    int
	recoveries int
	terms      int  // the last that a process may enter; 0 unless they are [election.Termed]
	notices    bool // the processes are Noticers, and may crash
	safetyOnly bool

	clock         bool // states include the time, because some process reads it
	branches      bool // a step may have several outcomes, or none within the terms
	mayForgetTime bool // a large search may try the untimed model
	roundTrips    bool // this is the untimed model
	persistent    bool // explore only a persistent set of each state's events
	dropIgnored   bool // deliver at once a message that changes nothing
}

func (r *rules) timed() bool { return r.timing != election.Asynchronous }

func (r *rules) lockStep() bool { return r.timing == election.LockStep }

// model is one election as a graph of states. A state holds the number of each
// node's [local], by position, and then the number of each link's [queue].
// Locals and queues are far fewer than states, so what an event does to one is
// worked out once, and most steps of a search call no handler.
type model struct {
	rules
	setup    *instance.Setup
	nodes    int
	links    []link
	inbound  [][]int // by node: the indexes in a state of the queues that lead to it
	outbound [][]int // by node and port: likewise

	lock     sync.Mutex // held while a memo computes, which covers copier and every Add
	copier   intern.Copier
	locals   intern.Table[local]
	letters  intern.Table[letter]
	queues   intern.Table[queue]
	steps    *intern.Memo[stepKey, *step]
	edits    *intern.Memo[editKey, uint32]
	advances *intern.Memo[advanceKey, uint32]
	initial  explore.State
}

type link struct {
	from, to int
	port     election.Port // the receiver's
}

// letter is a message and the port on which it will arrive.
type letter struct {
	port    election.Port
	message election.Message
	key     string
}

func newModel(s *instance.Setup, r rules) (*model, error) {
	graph, n := s.Graph, s.Graph.Nodes()
	m := &model{
		rules: r, setup: s, nodes: n,
		inbound: make([][]int, n), outbound: make([][]int, n),
		initial: make(explore.State, n+graph.Links()),
	}
	m.steps = intern.NewMemo(&m.lock, m.computeStep)
	m.edits = intern.NewMemo(&m.lock, m.computeEdit)
	m.advances = intern.NewMemo(&m.lock, m.computeAdvance)
	m.addQueue(nil) // so that emptyQueue is its number
	for from := range n {
		for port := range election.Port(graph.OutDegree(from)) {
			to, toPort := graph.Link(from, port)
			m.outbound[from] = append(m.outbound[from], n+len(m.links))
			m.inbound[to] = append(m.inbound[to], n+len(m.links))
			m.links = append(m.links, link{from: from, to: to, port: toPort})
		}
		first := local{node: from, id: s.IDs[from], leaderAt: -1}
		var err error
		// With late timeouts a process is still promised a bound on delay, which is then broken.
		if first.process, first.processKey, err = intern.Snapshot(&m.copier, s.Algorithm.New(s.Info(from, max(1, r.maxDelay)))); err != nil {
			return nil, err
		}
		m.initial[from] = m.addLocal(first)
	}
	return m, nil
}

// link returns the link whose queue is at an index in a state.
func (m *model) link(index int) *link { return &m.links[index-m.nodes] }

func (m *model) system() explore.System {
	return explore.System{
		Initial:     m.initial,
		NewExpander: func() explore.Expander { return m.newExpander().expand },
		Bytes: func() int64 {
			return m.locals.Bytes() + m.letters.Bytes() + m.queues.Bytes() + m.steps.Bytes() + m.edits.Bytes() + m.advances.Bytes()
		},
	}
}
