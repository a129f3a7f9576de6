package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// GHS builds the minimum spanning tree, and elects a process at its root.
//
// Every process begins as a fragment of one, at level 0. A fragment searches for
// its lightest outgoing edge, which must belong to the tree, and connects across
// it. A fragment of higher level absorbs it. Two of the same level that chose the
// same edge merge into one of the next level, with that edge as its core and that
// edge's weight as its name. So a fragment of level l has at least 2^l members,
// and there are at most log N levels. When a search finds no outgoing edge the
// tree is complete, and the smaller id on the core wins.
//
// An edge is rejected once, and a process handles five other messages a level:
// at most 2E + 5N log N messages.
//
// Gallager, Humblet and Spira (1983).
func GHS() election.Algorithm {
	return election.Algorithm{
		Name:   "ghs",
		Idea:   "Fragments merge across their lightest outgoing edges until one minimum spanning tree is left. The smaller id on its core edge wins.",
		Origin: "Gallager, Humblet and Spira 1983",
		New:    newGHS,
		Messages: []election.Message{
			Connect{}, Initiate{}, Test{}, Accept{}, Reject{}, Report{}, ChangeRoot{}, spread.Announce{},
		},
		Model:  election.Model{Network: election.Undirected, Knows: election.KnowsWeights, SpanningTree: true},
		Winner: election.Winner{Rule: "any process"},
		MessageBound: election.Bound{Formula: "2E + 5N log N", Of: func(in election.Instance) int64 {
			return 2*formula.E(in) + fiveNLogN(in)
		}},
		// A level takes at most 5N once everyone is awake. Sleepers may be woken one
		// test at a time, so with them the limit is that of one message at a time.
		TimeBound: election.Bound{Formula: "5N log N + N (+ 2E if k < N)", Of: func(in election.Instance) int64 {
			if formula.K(in) < formula.N(in) {
				return fiveNLogN(in) + formula.N(in) + 2*formula.E(in)
			}
			return fiveNLogN(in) + formula.N(in)
		}},
	}
}

func fiveNLogN(in election.Instance) int64 {
	n := float64(max(len(in.IDs), 1))
	return int64(5 * n * math.Log2(n))
}

type (
	// Connect asks to join the fragment across a fragment's lightest outgoing edge.
	Connect struct{ Level int }
	// Initiate spreads a fragment's level and name from its core, and may begin a search.
	Initiate struct {
		Level     int
		Name      election.Weight
		Searching bool
	}
	// Test asks whether an edge leads out of the sender's fragment.
	Test struct {
		Level int
		Name  election.Weight
	}
	// Accept answers that it does.
	Accept struct{}
	// Reject answers that it does not.
	Reject struct{}
	// Report carries a subtree's lightest outgoing edge towards the core. The zero
	// Weight stands for infinity: there is none.
	Report struct{ Best election.Weight }
	// ChangeRoot travels from the core to the fragment's lightest outgoing edge.
	ChangeRoot struct{}
)

type edge uint8

const (
	basic    edge = iota // not yet known
	branch               // in the tree
	rejected             // within the fragment, but not in the tree
)

func (e edge) String() string { return [...]string{"basic", "branch", "rejected"}[e] }

type ghs struct {
	election.NoTimers
	id       election.ID
	weights  []election.Weight // by port
	edges    []edge            // by port
	byWeight []election.Port   // lightest first; every basic edge is among them

	awake  bool
	level  int
	name   election.Weight
	parent election.Port // towards the core

	searching bool
	testing   election.Port   // where its Test is outstanding
	reports   int             // still awaited from its children
	best      election.Weight // the lightest outgoing edge found
	bestPort  election.Port   // the way to it

	deferred []arrival
	changed  bool // something that a deferred message may be waiting for
	result   spread.Result
}

type arrival struct {
	from    election.Port
	message election.Message
}

func newGHS(info election.Info) election.Process {
	byWeight := make([]election.Port, info.Ports)
	for i := range byWeight {
		byWeight[i] = election.Port(i)
	}
	slices.SortFunc(byWeight, func(a, b election.Port) int { return info.Weights[a].Compare(info.Weights[b]) })
	return &ghs{
		id: info.ID, weights: info.Weights, edges: make([]edge, info.Ports), byWeight: byWeight,
		awake: info.Initiator, parent: election.NoPort, testing: election.NoPort, bestPort: election.NoPort,
		result: spread.New(info),
	}
}

func (p *ghs) Start(env election.Env) {
	if p.awake {
		p.wake(env)
	}
}

func (p *ghs) wake(env election.Env) {
	p.awake = true
	if len(p.edges) == 0 {
		p.result.Announce(env, p.id)
		return
	}
	p.edges[p.byWeight[0]] = branch
	env.Send(p.byWeight[0], Connect{Level: 0})
}

func (p *ghs) Receive(env election.Env, from election.Port, message election.Message) {
	if !p.awake {
		p.wake(env)
	}
	p.handle(env, from, message)
	for p.changed {
		retry := p.deferred
		p.deferred, p.changed = nil, false
		for _, a := range retry {
			p.handle(env, a.from, a.message)
		}
	}
}

func (p *ghs) handle(env election.Env, from election.Port, message election.Message) {
	if p.mustWait(from, message) {
		p.deferred = append(p.deferred, arrival{from, message})
		return
	}
	switch m := message.(type) {
	case Connect:
		p.onConnect(env, from, m)
	case Initiate:
		p.onInitiate(env, from, m, message)
	case Test:
		p.onTest(env, from, m)
	case Accept:
		p.testing = election.NoPort
		p.consider(env, from, p.weights[from])
	case Reject:
		p.reject(from)
		p.test(env)
	case Report:
		p.onReport(env, from, m)
	case ChangeRoot:
		p.changeRoot(env)
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

// mustWait reports whether a message has come too early to be answered.
func (p *ghs) mustWait(from election.Port, message election.Message) bool {
	switch m := message.(type) {
	case Connect: // until this fragment outgrows the other, or chooses the same edge
		return m.Level >= p.level && p.edges[from] == basic
	case Test: // this process may be in the sender's fragment, and not know it yet
		return m.Level > p.level
	case Report: // the other half of the fragment has finished its search first
		return from == p.parent && p.searching
	}
	return false
}

func (p *ghs) onConnect(env election.Env, from election.Port, m Connect) {
	if m.Level >= p.level { // merge: this edge is the new core
		env.Send(from, Initiate{p.level + 1, p.weights[from], true})
		return
	}
	p.edges[from] = branch // absorb
	env.Send(from, Initiate{p.level, p.name, p.searching})
	if p.searching {
		p.reports++
	}
}

func (p *ghs) onInitiate(env election.Env, from election.Port, m Initiate, message election.Message) {
	p.level, p.name, p.searching, p.parent = m.Level, m.Name, m.Searching, from
	p.best, p.bestPort = infinity(), election.NoPort
	p.changed = true
	for port := range election.Port(len(p.edges)) {
		if p.edges[port] == branch && port != from {
			env.Send(port, message)
			if p.searching {
				p.reports++
			}
		}
	}
	if p.searching {
		p.test(env)
	}
}

// test tries the lightest basic edge, if there is one.
func (p *ghs) test(env election.Env) {
	for len(p.byWeight) > 0 && p.edges[p.byWeight[0]] != basic {
		p.byWeight = p.byWeight[1:]
	}
	if len(p.byWeight) == 0 {
		p.testing = election.NoPort
		p.report(env)
		return
	}
	p.testing = p.byWeight[0]
	env.Send(p.testing, Test{p.level, p.name})
}

func (p *ghs) onTest(env election.Env, from election.Port, m Test) {
	if m.Name != p.name {
		env.Send(from, Accept{})
		return
	}
	p.reject(from)
	if from == p.testing { // the two Tests crossed, and each answers the other
		p.test(env)
	} else {
		env.Send(from, Reject{})
	}
}

func (p *ghs) reject(port election.Port) {
	if p.edges[port] == basic {
		p.edges[port] = rejected
	}
}

// consider notes an outgoing edge that lies beyond a port.
func (p *ghs) consider(env election.Env, port election.Port, weight election.Weight) {
	if lighter(weight, p.best) {
		p.best, p.bestPort = weight, port
	}
	p.report(env)
}

// report ends the search, once its own test is over and every child has reported.
func (p *ghs) report(env election.Env) {
	if p.searching && p.testing == election.NoPort && p.reports == 0 {
		p.searching, p.changed = false, true
		env.Send(p.parent, Report{p.best})
	}
}

func (p *ghs) onReport(env election.Env, from election.Port, m Report) {
	switch {
	case from != p.parent:
		p.reports--
		p.consider(env, from, m.Best)
	case lighter(p.best, m.Best): // the best edge is on this side of the core
		p.changeRoot(env)
	case m.Best == infinity() && p.id == p.weights[from].Low:
		p.result.Announce(env, p.id)
	}
}

func (p *ghs) changeRoot(env election.Env) {
	switch {
	case p.bestPort == election.NoPort: // only after a fault
	case p.edges[p.bestPort] == branch:
		env.Send(p.bestPort, ChangeRoot{})
	default:
		p.edges[p.bestPort], p.changed = branch, true
		env.Send(p.bestPort, Connect{p.level})
	}
}

func infinity() election.Weight { return election.Weight{} }

func lighter(a, b election.Weight) bool {
	return a != infinity() && (b == infinity() || a.Compare(b) < 0)
}

func (p *ghs) View() election.View {
	if !p.awake {
		return election.View{Role: "asleep"}
	}
	view := election.View{Role: "found", Group: fmt.Sprint(p.id)}
	if p.searching {
		view.Role = "searching"
	}
	if p.level > 0 {
		view.Group = fmt.Sprintf("%d-%d", p.name.Low, p.name.High)
	}
	for port, state := range p.edges {
		if state == branch {
			view.Tree = append(view.Tree, election.Port(port))
		}
	}
	return view
}
