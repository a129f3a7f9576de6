// Hustings is a candidate that uses the Hustings library, over TLS.
package main

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/bench/internal/candidate"
	"github.com/hustings/hustings/driver"
)

type member struct {
	election *hustings.Election
	tenure   atomic.Pointer[hustings.Tenure] // the latest, which may be over
}

func main() { candidate.Main(start) }

func start(s candidate.Settings) candidate.Candidate {
	node, err := hustings.Start(hustings.Config{Name: s.Name, Peers: s.Peers, Secret: []byte(s.Secret), DataDir: s.Dir, TTL: s.Timeout})
	candidate.Must(err)
	m := &member{}
	var options []hustings.Option
	if s.Patient {
		options = append(options, hustings.WithGrace(cmp.Or(s.Timeout, driver.DefaultTTL)/100))
	}
	m.election, err = node.Election("bench", options...)
	candidate.Must(err)
	go func() { candidate.Must(m.election.Lead(context.Background(), m.work)) }()
	return m
}

func (m *member) work(ctx context.Context, tenure hustings.Tenure) error {
	m.tenure.Store(&tenure)
	candidate.Announce()
	<-ctx.Done()
	return nil
}

func (m *member) Leads() bool {
	tenure := m.tenure.Load()
	return tenure != nil && tenure.Check() == nil
}

func (m *member) Verify(context.Context) bool { return m.Leads() }

func (m *member) Resign() error {
	m.election.Resign()
	return nil
}
