package wave_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

// Poll and Answer are the messages of a wave for complete graphs, in which the
// root asks everyone at once.
type (
	Poll   struct{ wave.Tag }
	Answer struct{ wave.Tag }
)

type poller struct{ ports, awaited int }

func (p *poller) Join(env election.Env, tag wave.Tag, parent election.Port) bool {
	if parent != election.NoPort {
		return false
	}
	p.awaited = p.ports
	for port := range election.Port(p.ports) {
		env.Send(port, Poll{tag})
	}
	return p.awaited == 0
}

func (p *poller) Receive(env election.Env, from election.Port, m election.Message) bool {
	if poll, ok := m.(Poll); ok {
		env.Send(from, Answer(poll))
		return false
	}
	p.awaited--
	return p.awaited == 0
}

func ExampleWave() {
	polling := wave.Wave{
		Network:  election.Complete,
		New:      func(info election.Info) wave.Participant { return &poller{ports: info.Ports} },
		Messages: []wave.Message{Poll{}, Answer{}},
	}
	graph, _ := topology.Generate("complete:6")
	result, err := sim.Run(context.Background(), sim.Config{
		Algorithm: wave.Extinction(polling), Graph: graph, Initiators: []election.ID{5, 3},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leader, result.OK())
	// Output: 3 true
}

// euler walks round a tree, always leaving by the port after the one that it came by.
type euler struct {
	ports election.Port
	root  bool
}

func (e *euler) Join(parent election.Port) { e.root = parent == election.NoPort }

func (e *euler) Next(from election.Port) election.Port {
	if e.root && from+1 == e.ports {
		return election.NoPort
	}
	return (from + 1) % e.ports
}

func ExampleTraversal() {
	tour := wave.Traversal{
		Network: election.Tree,
		New:     func(info election.Info) wave.Router { return &euler{ports: election.Port(info.Ports)} },
	}
	graph, _ := topology.Generate("tree:15")
	for _, a := range []election.Algorithm{wave.KKM(tour), wave.Extinction(wave.Traverse(tour))} {
		result, err := sim.Run(context.Background(), sim.Config{Algorithm: a, Graph: graph})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(a.Name, result.OK())
	}
	// Output:
	// kkm true
	// extinction true
}
