// Ownalgorithm simulates an election of its own: pass on any id larger than those heard before.
package main

import (
	"context"
	"fmt"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

type gossip struct{ Largest election.ID } // a process's state, and its only message

func (p *gossip) Start(env election.Env)               { env.Decide(p.Largest); env.Send(0, *p) }
func (p *gossip) Timeout(election.Env, election.Timer) {}
func (p *gossip) Receive(env election.Env, _ election.Port, m election.Message) {
	if news := m.(gossip); news.Largest > p.Largest {
		*p = news
		p.Start(env)
	}
}

func main() {
	ring, _ := topology.Generate("ring:8")
	mine := election.Algorithm{New: func(i election.Info) election.Process { return &gossip{i.ID} }, Model: election.Model{Revises: true}}
	result, err := sim.Run(context.Background(), sim.Config{Algorithm: mine, Graph: ring})
	fmt.Println("leader:", result.Leader, "messages:", result.Messages.Total, "violations:", result.Violations, "error:", err)
}
