// Package netrun runs one node of one election, of any algorithm, over the
// transport. It has three layers, of which only the last does any I/O:
//
//   - a channel turns the transport's frames into a reliable FIFO stream;
//   - a node hosts the process, finds out when the whole network has gone quiet,
//     and has it agree on the outcome;
//   - a host feeds both, watches for missing neighbours, and decides when to leave.
package netrun

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace/inspect"
)

const (
	// MaxNodes is the size of the largest network.
	MaxNodes = 1000
	// maxPulses bounds the work of the synchroniser: its ticks times the links.
	maxPulses = 500_000
	version   = "1"
)

// Check refuses an election that cannot be run between real processes.
func Check(s *instance.Setup) error {
	a := s.Algorithm
	if len(s.IDs) > MaxNodes {
		return fmt.Errorf("%s has %d nodes, and the limit for a real election is %d", s.Graph.Name(), len(s.IDs), MaxNodes)
	}
	if a.Model.Timing == election.LockStep && a.TimeBound.Of != nil {
		limit := int64(maxPulses / max(s.Graph.Links(), 1))
		if ticks := a.TimeBound.Of(s.Instance(nil)); ticks > limit {
			return fmt.Errorf("%s would take %d rounds (%s) when the smallest id is %d, and the limit on %s is %d: use smaller ids or fewer nodes",
				a.Name, ticks, a.TimeBound.Formula, slices.Min(s.IDs), s.Graph.Name(), limit)
		}
	}
	seen := map[string]reflect.Type{}
	for _, message := range a.Messages {
		kind := reflect.TypeOf(message)
		if kind == nil || kind.Name() == "" {
			return fmt.Errorf("%s lists a message of type %v: each must be a value of a named type", a.Name, kind)
		}
		if other := seen[kind.Name()]; other != nil && other != kind {
			return fmt.Errorf("%s has two messages called %s", a.Name, kind.Name())
		}
		seen[kind.Name()] = kind
		if err := checkFields(kind, map[reflect.Type]bool{}); err != nil {
			return fmt.Errorf("the message %v cannot cross a network: %w", kind, err)
		}
	}
	return nil
}

// checkFields finds what the simulator would carry but an encoder would lose.
func checkFields(kind reflect.Type, seen map[reflect.Type]bool) error {
	if seen[kind] {
		return nil
	}
	seen[kind] = true
	switch kind.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan:
		return fmt.Errorf("it holds a value of type %v", kind)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkFields(kind.Elem(), seen)
	case reflect.Struct:
		for field := range kind.Fields() {
			if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("its field %s is not exported", field.Name)
			}
			if err := checkFields(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func synchronised(s *instance.Setup) bool { return s.Algorithm.Model.Timing != election.Asynchronous }

// tolerant reports whether the election can go ahead without some of its nodes.
func tolerant(s *instance.Setup) bool {
	model := s.Algorithm.Model
	return model.Timing == election.BoundedDelay && model.Network == election.Complete
}

// A place is where one node sits in the network.
type place struct {
	id         election.ID
	position   int
	out        []election.ID                 // by port
	in         map[election.ID]election.Port // by sender
	neighbours []election.ID                 // ascending; a one-way link makes neighbours of both ends

	// A spanning tree, the same at every node, carries the node layer's own business.
	parent   election.ID // election.None at the root
	children []election.ID
}

func locate(s *instance.Setup, id election.ID) (place, error) {
	position, known := s.Position(id)
	if !known {
		return place{}, fmt.Errorf("no node has the id %d: the ids are %s", id, instance.List(s.IDs))
	}
	p := place{id: id, position: position, in: map[election.ID]election.Port{}}
	adjacent := make([][]int, len(s.IDs))
	for from := range s.IDs {
		for port := range election.Port(s.Graph.OutDegree(from)) {
			to, toPort := s.Graph.Link(from, port)
			if from == position {
				p.out = append(p.out, s.IDs[to])
			}
			if to == position {
				p.in[s.IDs[from]] = toPort
			}
			adjacent[from], adjacent[to] = append(adjacent[from], to), append(adjacent[to], from)
		}
	}
	for _, other := range adjacent[position] {
		if other != position {
			p.neighbours = append(p.neighbours, s.IDs[other])
		}
	}
	slices.Sort(p.neighbours)
	p.neighbours = slices.Compact(p.neighbours)

	reached := map[int]bool{0: true}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, next := range adjacent[queue[0]] {
			if reached[next] {
				continue
			}
			reached[next], queue = true, append(queue, next)
			if next == position {
				p.parent = s.IDs[queue[0]]
			} else if queue[0] == position {
				p.children = append(p.children, s.IDs[next])
			}
		}
	}
	return p, nil
}

// terms describes an election, so that nodes which disagree refuse each other.
// A topology goes by its structure, as its file may have another name elsewhere.
func terms(s *instance.Setup, options map[string]string) map[string]string {
	links := sha256.New()
	for from := range s.IDs {
		for port := range election.Port(s.Graph.OutDegree(from)) {
			to, toPort := s.Graph.Link(from, port)
			fmt.Fprintln(links, from, to, toPort, s.Graph.Cost(from, port))
		}
	}
	edges := "edges"
	if s.Graph.Directed() {
		edges = "one-way edges"
	}
	all := map[string]string{
		"elect":      version,
		"algorithm":  s.Algorithm.Name,
		"topology":   fmt.Sprintf("%d nodes, %d %s, digest %.6x", len(s.IDs), s.Graph.Edges(), edges, links.Sum(nil)),
		"ids":        abridge(fmt.Sprint(s.IDs)),
		"initiators": "all",
		"diameter":   fmt.Sprint(s.Info(0, 1).Diameter),
	}
	if len(s.Initiators) < len(s.IDs) {
		all["initiators"] = abridge(fmt.Sprint(slices.Sorted(slices.Values(s.Initiators))))
	}
	var names []string
	for _, message := range s.Algorithm.Messages {
		names = append(names, inspect.TypeName(message))
	}
	all["messages"] = abridge(strings.Join(names, " "))
	for key, value := range options {
		all[key] = abridge(value)
	}
	return all
}

func abridge(text string) string {
	const longest = 60
	if len(text) <= longest {
		return text
	}
	return fmt.Sprintf("%.*s... digest %.6x", longest, text, sha256.Sum256([]byte(text)))
}
