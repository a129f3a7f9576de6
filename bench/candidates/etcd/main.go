// Etcd is a candidate that uses the election of etcd's official client.
package main

import (
	"context"
	"log"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/hustings/hustings/bench/internal/candidate"
)

type member struct {
	client *clientv3.Client
	term   atomic.Pointer[term] // nil until elected, and after resigning
}

type term struct {
	session  *concurrency.Session
	election *concurrency.Election
}

func main() { candidate.Main(start) }

func start(s candidate.Settings) candidate.Candidate {
	client, err := clientv3.New(clientv3.Config{Endpoints: s.Servers, DialTimeout: 5 * time.Second})
	candidate.Must(err)
	var options []concurrency.SessionOption
	if s.Timeout != 0 {
		options = append(options, concurrency.WithTTL(int(s.Timeout/time.Second)))
	}
	m := &member{client: client}
	go func() {
		for {
			session, err := concurrency.NewSession(client, options...)
			if err != nil { // the servers may be between leaders
				log.Print(err)
				time.Sleep(100 * time.Millisecond)
				continue
			}
			// Clusters share the servers, and each has its own secret.
			election := concurrency.NewElection(session, "/bench/"+s.Secret)
			if election.Campaign(session.Ctx(), s.Name) == nil {
				m.term.Store(&term{session, election})
				candidate.Announce()
			}
			<-session.Done()
		}
	}()
	return m
}

func (m *member) Leads() bool {
	t := m.term.Load()
	return t != nil && t.session.Ctx().Err() == nil
}

// Verify makes the comparison with which a leader guards its writes to etcd.
func (m *member) Verify(ctx context.Context) bool {
	t := m.term.Load()
	if t == nil {
		return false
	}
	held := clientv3.Compare(clientv3.CreateRevision(t.election.Key()), "=", t.election.Rev())
	response, err := m.client.Txn(ctx).If(held).Commit()
	return err == nil && response.Succeeded
}

func (m *member) Resign() error { return m.term.Swap(nil).election.Resign(context.Background()) }
