package quorum

import (
	"context"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/status"
)

// request is what a client asks of a member, on the members' own port. One that
// releases a tenure is also that tenure's ticket.
type request struct {
	Verb     string         `cbor:"1,keyasint"`
	Election string         `cbor:"2,keyasint"`
	Heir     string         `cbor:"3,keyasint,omitempty"`
	Holder   lease.Identity `cbor:"4,keyasint,omitzero"`
	Token    lease.Token    `cbor:"5,keyasint,omitempty"`
	// Voters is a map of addresses, for a guard whose settings name too few of them.
	Voters cbor.RawMessage `cbor:"6,keyasint,omitempty"`
}

const (
	verbStatus  = "status"
	verbResign  = "resign"
	verbPass    = "pass" // a resignation, to a leader that has no port
	verbRelease = "release"
	verbList    = "list" // of the names above Election
)

type reply struct {
	Error   string         `cbor:"1,keyasint,omitempty"`
	Report  status.Report  `cbor:"2,keyasint,omitzero"`
	Token   uint64         `cbor:"3,keyasint,omitempty"`
	Listing status.Listing `cbor:"4,keyasint,omitzero"`
	Next    string         `cbor:"5,keyasint,omitempty"` // the last name in a listing that goes on
}

// encode is for this package's own types, which hold nothing that can fail.
func encode[T request | reply | *protocol.Status | map[string]string](value T) []byte {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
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
	if r.Verb == verbRelease {
		n.update(func(now protocol.Time) { n.member.Bury(now, r.Election, r.Holder, r.Token) })
		return reply{}, nil
	}
	if r.Verb == verbList {
		return n.page(r.Election), nil
	}
	if err := wire.ValidateName(r.Election); err != nil {
		return reply{}, err
	}
	n.mutex.Lock()
	joined := n.seats[r.Election]
	n.mutex.Unlock()

	switch {
	case r.Verb == verbStatus && joined != nil:
		return reply{Report: joined.host.Status()}, nil
	case r.Verb == verbStatus:
		return reply{Report: n.report(r.Election)}, nil
	case r.Verb == verbResign && joined != nil:
		token, err := joined.host.Resign(r.Heir, uint64(r.Token))
		return reply{Token: token}, err
	case r.Verb == verbResign:
		return reply{}, nil
	case r.Verb == verbPass:
		return n.pass(r)
	default:
		return reply{}, fmt.Errorf("this member does not know the request %q", r.Verb)
	}
}

// pass checks the heir here, as the leader cannot answer the client.
func (n *Node) pass(r request) (answer reply, err error) {
	n.update(func(now protocol.Time) {
		view := n.member.Describe(now, r.Election)
		if r.Heir != "" && !slices.ContainsFunc(view.Peers, func(p protocol.PeerDescription) bool {
			return p.Name == r.Heir && p.Name != view.Leader.Name && p.Standing >= protocol.Reserve
		}) {
			err = refuseHeir(view, r.Heir)
			return
		}
		answer.Token = uint64(n.member.PassResignation(now, r.Election, r.Heir, r.Token).Token)
	})
	return answer, err
}
