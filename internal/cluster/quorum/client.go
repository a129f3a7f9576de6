package quorum

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
)

// Client is a [driver.Client], which asks the members on their own port. It is
// plain data, so that a guard can be handed it.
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

// AskToResign asks a member to hand over, to heir unless that is empty. It returns
// the token that is being given up, or zero if the member does not lead.
func (c Client) AskToResign(ctx context.Context, member, election, heir string) (uint64, error) {
	answer, err := c.call(ctx, member, encode(request{Verb: verbResign, Election: election, Heir: heir}))
	return answer.Token, err
}

// Evict tells every other member that a ticket's tenure is over and its node
// is dead. Call it only once both the node and all of its work have ended. It
// fails if no member could be told.
func (c Client) Evict(ctx context.Context, ticket []byte) error {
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

// Close does nothing, as each request has a connection of its own.
func (Client) Close() error { return nil }
