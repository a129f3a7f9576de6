package quorum

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
)

// Client is a [driver.Client], which asks the voters on their own port. It is
// plain data, so that a guard can be handed it.
type Client struct {
	Cluster  string
	Peers    map[string]string
	Join     []string // in place of Peers
	Security transport.Security
}

// contact is a voter to ask. One found by [Client.Join] has no name.
type contact struct{ name, address string }

func (c contact) String() string { return cmp.Or(c.name, c.address) }

// Check reports credentials that cannot be used.
func (c Client) Check() error {
	_, err := c.Security.Credentials()
	return err
}

func contacts(voters map[string]string) (all []contact) {
	for _, name := range slices.Sorted(maps.Keys(voters)) {
		all = append(all, contact{name, voters[name]})
	}
	return all
}

func (c Client) contacts(ctx context.Context) []contact {
	all := contacts(c.Peers)
	for _, seed := range c.Join {
		addresses, err := transport.Expand(ctx, seed)
		if err != nil {
			addresses = []string{seed} // the call then fails, and says why
		}
		for _, address := range addresses {
			all = append(all, contact{address: address})
		}
	}
	return all
}

func (c Client) call(ctx context.Context, to contact, frame []byte) (reply, error) {
	credentials, err := c.Security.Credentials()
	if err != nil {
		return reply{}, err
	}
	client := transport.Client{Cluster: cmp.Or(c.Cluster, DefaultCluster), Credentials: credentials}
	if frame, err = transport.Call(ctx, client, to.name, to.address, frame); err != nil {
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
	answer, err := c.call(ctx, contact{member, c.Peers[member]}, encode(request{Verb: verbResign, Election: election, Heir: heir}))
	return answer.Token, err
}

// Evict tells every other voter that a ticket's tenure is over and its node
// is dead. Call it only once both the node and that tenure's work have ended. It
// fails if no voter could be told.
func (c Client) Evict(ctx context.Context, ticket []byte) error {
	var release request
	var voters map[string]string
	if err := wire.Unmarshal(ticket, &release); err != nil {
		return err
	}
	if err := wire.Unmarshal(release.Voters, &voters); err != nil {
		return err
	}
	delete(voters, release.Holder.Name)
	var calls sync.WaitGroup
	results := make(chan error, len(voters))
	for _, voter := range contacts(voters) {
		calls.Go(func() {
			_, err := c.call(ctx, voter, ticket)
			results <- err
		})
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
