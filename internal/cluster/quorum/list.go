package quorum

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/status"
)

const (
	// pageBytes leaves room in a frame for the line that passes it.
	pageBytes = transport.MaxFrame / 4
	// lineBytes is about what a line's keys and numbers take.
	lineBytes = 64
)

// List returns what this voter knows to be in use. A member that joins is told only
// of its own elections, so it asks a voter.
func (n *Node) List(ctx context.Context) (status.Listing, error) {
	if len(n.config.Join) == 0 {
		return n.listing(n.list()), nil
	}
	if _, dials := n.network.(*transport.Mesh); !dials {
		return status.Listing{Partial: true}, nil
	}
	client := Client{Cluster: n.config.Cluster, Peers: addresses(n.report("")), Security: n.config.Security}
	if len(client.Peers) == 0 {
		client.Join = n.config.Join
	}
	return client.List(ctx)
}

func (n *Node) list() []protocol.Listing {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.member.List(n.now())
}

func (n *Node) listing(lines []protocol.Listing) status.Listing {
	listing := status.Listing{Partial: n.config.Mode == ModeQuorum && !n.snapshot("").Quorum}
	for _, line := range lines {
		if line.Owners != nil {
			listing.ShardSets = append(listing.ShardSets, status.Spread{Set: strings.TrimSuffix(line.Name, protocol.KeyMark), Owners: line.Owners})
		} else {
			listing.Elections = append(listing.Elections, view(line.Leader).Line(line.Name))
		}
	}
	return listing
}

func view(leader protocol.Leader) driver.View {
	return driver.View{Leader: leader.Name, Token: uint64(leader.Token), Address: leader.Address}
}

// page answers a client with as many of the names above after as fit in a frame.
func (n *Node) page(after string) (answer reply) {
	lines := slices.DeleteFunc(n.list(), func(line protocol.Listing) bool { return line.Name <= after })
	slices.SortFunc(lines, func(a, b protocol.Listing) int { return strings.Compare(a.Name, b.Name) })
	count := 0
	for room := pageBytes; room > 0 && count < len(lines); count++ {
		line := lines[count]
		room -= lineBytes + len(line.Name) + len(line.Leader.Name) + len(line.Leader.Address)
		for owner := range line.Owners {
			room -= lineBytes + len(owner)
		}
	}
	if answer.Listing = n.listing(lines[:count]); count < len(lines) {
		answer.Next = lines[count-1].Name
	}
	return answer
}

// List asks the best connected voter.
func (c Client) List(ctx context.Context) (listing status.Listing, _ error) {
	best := c.survey(ctx, "default", c.contacts(ctx))
	if best.err != nil {
		return listing, best.err
	}
	for after := ""; ; {
		answer, err := c.call(ctx, best.from, encode(request{Verb: verbList, Election: after}))
		if err != nil {
			return status.Listing{}, fmt.Errorf("%s did not list the elections: %w", best.from, err)
		}
		listing.Elections = append(listing.Elections, answer.Listing.Elections...)
		listing.ShardSets = append(listing.ShardSets, answer.Listing.ShardSets...)
		listing.Partial = listing.Partial || answer.Listing.Partial
		if after = answer.Next; after == "" {
			return listing, nil
		}
	}
}

// Observe describes an election that this member has not joined.
func (n *Node) Observe(line status.Election) status.Report {
	report := n.report(line.Election)
	if len(n.config.Join) > 0 { // it has only the line to go by
		report.Leader, report.Token, report.LeaderAddress, report.Reason = line.Leader, line.Token, line.LeaderAddress, ""
		if report.Members, report.TTLMs = []status.Member{}, 0; line.Leader == nil {
			report.Reason = "the voters know of none, and their status says why"
		}
	}
	return report
}

// Changed returns a channel that is closed when a link changes, or more than a
// heartbeat comes or goes.
func (n *Node) Changed() <-chan struct{} {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return n.changed
}

// newsworthy reports whether a status says anything that a report shows.
func newsworthy(s *protocol.Status) bool {
	return s.Profile != nil || len(s.Stands)+len(s.Dockets)+len(s.Colleagues)+len(s.Owners) > 0
}
