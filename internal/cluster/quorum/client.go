package quorum

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/status"
)

// request is what a client asks of a member, on the members' own port.
type request struct {
	Verb     string       `cbor:"1,keyasint"`
	Election string       `cbor:"2,keyasint"`
	Heir     string       `cbor:"3,keyasint,omitempty"`
	Tenure   lease.Tenure `cbor:"4,keyasint,omitzero"`
}

const (
	verbStatus  = "status"
	verbResign  = "resign"
	verbRelease = "release"
)

type reply struct {
	Error  string        `cbor:"1,keyasint,omitempty"`
	Report status.Report `cbor:"2,keyasint,omitzero"`
	Token  uint64        `cbor:"3,keyasint,omitempty"`
}

// encode is for this package's own types, which hold nothing that can fail.
func encode[T request | reply | *frame](value T) []byte {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// ticket is the request that releases a tenure, ready for a guard to send.
func ticket(election string, tenure lease.Tenure) []byte {
	return encode(request{Verb: verbRelease, Election: election, Tenure: tenure})
}

func (n *Node) serve(_ context.Context, frame []byte) []byte {
	answer, err := n.answer(frame)
	if err != nil {
		answer.Error = err.Error()
	}
	return encode(answer)
}

func (n *Node) answer(frame []byte) (reply, error) {
	var r request
	if err := wire.Unmarshal(frame, &r); err != nil {
		return reply{}, err
	}
	if err := wire.ValidateName(r.Election); err != nil {
		return reply{}, err
	}
	var joined *lead.Election
	n.mutex.Lock()
	if q := n.elections[r.Election]; q != nil {
		joined = q.election
	}
	n.mutex.Unlock()

	switch {
	case r.Verb == verbStatus && joined != nil:
		return reply{Report: joined.Report()}, nil
	case r.Verb == verbStatus:
		return reply{Report: n.report(r.Election)}, nil
	case r.Verb == verbResign && joined != nil:
		token, err := joined.Resign(r.Heir)
		return reply{Token: token}, err
	case r.Verb == verbResign:
		return reply{}, nil
	case r.Verb == verbRelease:
		n.update(func(protocol.Time) { n.member.Bury(r.Election, r.Tenure) })
		return reply{}, nil
	default:
		return reply{}, fmt.Errorf("this member does not know the request %q", r.Verb)
	}
}

// Client talks to a cluster's members without being one. It is plain data, so
// that a guard can be handed it.
type Client struct {
	Cluster  string
	Peers    map[string]string
	Security transport.Security
}

// Check reports credentials that cannot be used.
func (c Client) Check() error {
	_, err := c.Security.Credentials()
	return err
}

func (c Client) call(ctx context.Context, name string, frame []byte) (reply, error) {
	credentials, err := c.Security.Credentials()
	if err != nil {
		return reply{}, err
	}
	client := transport.Client{Cluster: cmp.Or(c.Cluster, DefaultCluster), Credentials: credentials}
	if frame, err = transport.Call(ctx, client, name, c.Peers[name], frame); err != nil {
		return reply{}, err
	}
	var answer reply
	if err := wire.Unmarshal(frame, &answer); err != nil {
		return reply{}, err
	}
	if answer.Error != "" {
		return reply{}, errors.New(answer.Error)
	}
	return answer, nil
}

// Status returns one member's report on an election.
func (c Client) Status(ctx context.Context, member, election string) (status.Report, error) {
	answer, err := c.call(ctx, member, encode(request{Verb: verbStatus, Election: election}))
	return answer.Report, err
}

// Resign asks a member to hand over, to heir unless that is empty. It returns
// the token that is being given up, or zero if the member does not lead.
func (c Client) Resign(ctx context.Context, member, election, heir string) (uint64, error) {
	answer, err := c.call(ctx, member, encode(request{Verb: verbResign, Election: election, Heir: heir}))
	return answer.Token, err
}

// Release tells every other member that a ticket's tenure is over and its node
// is dead. Call it only once both the node and all of its work have ended. It
// fails if no member could be told.
func (c Client) Release(ctx context.Context, ticket []byte) error {
	var release request
	if err := wire.Unmarshal(ticket, &release); err != nil {
		return err
	}
	var calls sync.WaitGroup
	results := make(chan error, len(c.Peers))
	for name := range c.Peers {
		if name != release.Tenure.Member {
			calls.Go(func() {
				_, err := c.call(ctx, name, ticket)
				results <- err
			})
		}
	}
	calls.Wait()
	close(results)
	var failure error
	for err := range results {
		if err == nil {
			return nil
		}
		failure = err
	}
	return failure
}
