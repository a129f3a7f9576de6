// Package scene turns a trace into what the lab draws: a laid-out network,
// narrated steps, and the flight of each message.
//
// Ids and ticks are strings here, as a JavaScript number cannot hold them all.
package scene

import (
	"fmt"
	"math"
	"strconv"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/internal/lab/ui/layout"
	"github.com/hustings/hustings/internal/lab/ui/listing"
)

// The limits of what is drawn. A larger network gives only its result, and a
// longer run its beginning.
const (
	MaxNodes  = 2_000
	MaxEdges  = 10_000
	MaxEvents = 200_000
	maxText   = 32 << 20 // bytes of states and messages
)

// Fits reports whether a network is small enough to draw.
func Fits(nodes, edges int) bool { return nodes <= MaxNodes && edges <= MaxEdges }

// Scene is one run, ready to draw.
type Scene struct {
	Source    string           `json:"source"`
	Algorithm trace.Algorithm  `json:"algorithm"`
	Unit      int64            `json:"unit"` // ticks in a unit of time; 0 if they only give an order
	Directed  bool             `json:"directed"`
	Shape     layout.Shape     `json:"shape"`
	Spacing   float64          `json:"spacing"`
	Nodes     []Node           `json:"nodes"` // none, if the network is too large
	Edges     []Edge           `json:"edges"`
	Steps     []Step           `json:"steps"`
	Flights   []Flight         `json:"flights"`
	Code      *listing.Listing `json:"code,omitempty"` // unless the algorithm is somebody else's

	Result  instance.Report `json:"result"`
	Leaders []string        `json:"leaders"`
	Omitted string          `json:"omitted,omitempty"` // what is not drawn, and why
}

// Node is a process and its place.
type Node struct {
	ID        string  `json:"id"`
	Label     string  `json:"label,omitempty"`
	Initiator bool    `json:"initiator"`
	X         float64 `json:"x"`
	Y         float64 `json:"y"`
}

// Edge is a link, drawn as an arc that curves through the angle Turn.
type Edge struct {
	trace.Edge
	Turn float64 `json:"turn"`
}

// Step is something that happened to a process, and what it did about it.
type Step struct {
	Kind    trace.Kind  `json:"kind"`
	Tick    string      `json:"tick"`
	Node    int         `json:"node"`
	Peer    *int        `json:"peer,omitempty"`
	Text    string      `json:"text"`
	Effects []string    `json:"effects,omitempty"` // the first few
	More    int         `json:"more,omitempty"`    // sends that Effects leaves out
	Leader  *string     `json:"leader,omitempty"`  // if it decided: an id, "another", or "" for nobody
	Halts   bool        `json:"halts,omitempty"`
	State   string      `json:"state,omitempty"` // as JSON, if it changed
	View    *trace.View `json:"view,omitempty"`
}

// Flight is one message, from the step that sent it to the step that ended it.
type Flight struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Type  string `json:"type"`
	Class string `json:"class"`
	Text  string `json:"text"`
	Sent  int    `json:"sent"`
	Ended int    `json:"ended"`          // -1 if it is still on its way
	Lost  string `json:"lost,omitempty"` // the cause, if it was not delivered
}

// place lays out the network of a trace.
func (s *Scene) place(header *trace.Header) {
	graph := layout.Graph{Nodes: len(header.Nodes), Points: map[int]complex128{}}
	for position, node := range header.Nodes {
		if node.Point != nil {
			graph.Points[position] = complex(node.Point[0], node.Point[1])
		}
	}
	for _, edge := range header.Edges {
		graph.Edges = append(graph.Edges, [2]int{edge.From, edge.To})
	}
	picture := layout.Of(graph)
	s.Shape, s.Spacing = picture.Shape, picture.Spacing
	for position, node := range header.Nodes {
		point := picture.Points[position]
		s.Nodes = append(s.Nodes, Node{ID: decimal(node.ID), Label: node.Label, Initiator: node.Initiator, X: round(real(point)), Y: round(imag(point))})
	}
	for i, edge := range header.Edges {
		s.Edges = append(s.Edges, Edge{Edge: edge, Turn: round(picture.Turns[i])})
	}
}

func round(x float64) float64 { return math.Round(x*1e5) / 1e5 }

func decimal[N ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func tooLarge(result instance.Report) string {
	return fmt.Sprintf("%s is too large to draw, so this is only its result. The limits are %d nodes and %d edges.", result.Topology, MaxNodes, MaxEdges)
}
