package instance

import (
	"slices"

	"github.com/hustings/hustings/election"
)

// Report is a judged election: the output of --json, and the end of a trace.
type Report struct {
	OK         bool          `json:"ok"`
	Algorithm  string        `json:"algorithm"`
	Topology   string        `json:"topology"`
	Nodes      int           `json:"nodes"`
	Leader     *election.ID  `json:"leader"` // nil unless exactly one claims to lead
	Leaders    []election.ID `json:"leaders"`
	Messages   Messages      `json:"messages"`
	Bound      *int64        `json:"bound"` // on Messages.Election; nil if none is claimed
	Violations []Violation   `json:"violations"`
	// LeaderLabel is the name that a file gave the leader's node.
	LeaderLabel string `json:"leader_label,omitempty"`
	// Unjudged names the properties that a fault put outside the algorithm's promise.
	Unjudged []Property `json:"unjudged,omitempty"`
	// Note says in a sentence why the algorithm could not cope with a fault.
	Note string `json:"note,omitempty"`

	*Simulation                  // nil unless the simulator ran it
	TreeWeight  *float64         `json:"tree_weight,omitempty"`
	Tree        [][2]election.ID `json:"tree,omitempty"` // its edges, by the ids at their ends
}

// Simulation is what only the simulator can report.
type Simulation struct {
	Schedule  Schedule      `json:"schedule"`
	Seed      uint64        `json:"seed"`
	Time      float64       `json:"time"` // of the last decision, with the longest delay as the unit
	TimeBound *int64        `json:"time_bound"`
	Ticks     election.Time `json:"ticks"` // when the run ended
	Steps     int64         `json:"steps"`
	// Elections divides a run that held several. Each has its own bounds.
	Elections []Election `json:"elections,omitempty"`
}

// Election is a stretch of a run that begins and ends with all quiet.
type Election struct {
	Tick     election.Time `json:"tick"`     // at which it began
	Leader   *election.ID  `json:"leader"`   // at its end; nil unless exactly one claims to lead
	Messages int64         `json:"messages"` // of [election.ClassElection]
	Time     float64       `json:"time"`     // from Tick to its last decision
	// The bounds are nil if none is claimed, or if a fault in its course excused them.
	Bound     *int64 `json:"bound"`
	TimeBound *int64 `json:"time_bound"`
}

// Messages counts what was sent, whether or not it arrived.
type Messages struct {
	Election int64 `json:"election"`
	Announce int64 `json:"announce"`
	Control  int64 `json:"control"`
	Total    int64 `json:"total"`
}

// Add counts n more messages of a class.
func (m *Messages) Add(class election.Class, n int64) {
	switch class {
	case election.ClassAnnounce:
		m.Announce += n
	case election.ClassControl:
		m.Control += n
	default:
		m.Election += n
	}
	m.Total += n
}

// Report describes an outcome without judging it: the caller adds violations,
// such as those of [Setup.Judge], with [Report.Fail].
func (s *Setup) Report(o Outcome, messages Messages) Report {
	r := Report{
		OK: true, Algorithm: s.Algorithm.Name, Topology: s.Graph.Name(), Nodes: len(s.IDs),
		Leaders: s.Leaders(o), Messages: messages, Violations: []Violation{},
	}
	if len(r.Leaders) == 1 {
		r.Leader = &r.Leaders[0]
		if node, _ := s.Position(*r.Leader); s.Graph.Labelled() {
			r.LeaderLabel = s.Graph.Label(node)
		}
	}
	if of := s.Algorithm.MessageBound.Of; of != nil {
		var dead []election.ID
		if !o.Disturbed {
			dead = s.Dead(o)
		}
		r.Bound = new(of(s.Instance(dead)))
	}
	return r
}

// Fail records violations.
func (r *Report) Fail(violations ...Violation) {
	r.Violations = append(r.Violations, violations...)
	r.OK = len(r.Violations) == 0
}

// JudgeMessages returns a violation if so many election messages exceed a bound, which may be nil.
func JudgeMessages(messages int64, bound *int64) []Violation {
	if bound == nil || messages <= *bound {
		return nil
	}
	return []Violation{Violated(MessageBound, "%d election messages exceed the bound of %d", messages, *bound)}
}

// Undecided reports whether the run met a limit before anything else went wrong.
func (r *Report) Undecided() bool {
	return len(r.Violations) == 1 && r.Violations[0].Property == Termination
}

// JudgeTree adds to a report the tree that the nodes end with, given each one's
// [election.View.Tree], or fails it if they form no spanning tree.
func (s *Setup) JudgeTree(r *Report, treePorts func(node int) []election.Port) {
	// Joining components finds the edges once each, and any that closes a cycle.
	parents := make([]int, len(s.IDs))
	for node := range parents {
		parents[node] = node
	}
	root := func(node int) int {
		for ; parents[node] != node; node = parents[node] {
			parents[node] = parents[parents[node]]
		}
		return node
	}
	seen := map[[2]election.ID]bool{}
	var tree [][2]election.ID
	var weight float64
	for node, id := range s.IDs {
		for _, port := range treePorts(node) {
			if port < 0 || int(port) >= s.Graph.OutDegree(node) {
				r.Fail(Violated(SpanningTree, "%d counts port %d in the tree, and has no such port", id, port))
				return
			}
			peer, _ := s.Graph.Link(node, port)
			edge := [2]election.ID{min(id, s.IDs[peer]), max(id, s.IDs[peer])}
			if seen[edge] {
				continue
			}
			if root(node) == root(peer) {
				r.Fail(Violated(SpanningTree, "the edge between %d and %d closes a cycle", edge[0], edge[1]))
				return
			}
			seen[edge], parents[root(node)] = true, root(peer)
			tree, weight = append(tree, edge), weight+s.Graph.Cost(node, port)
		}
	}
	if len(tree) != len(s.IDs)-1 {
		r.Fail(Violated(SpanningTree, "the tree has %d of the %d edges that it needs", len(tree), len(s.IDs)-1))
		return
	}
	slices.SortFunc(tree, func(a, b [2]election.ID) int { return slices.Compare(a[:], b[:]) })
	r.Tree, r.TreeWeight = tree, &weight
}
