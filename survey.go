package hustings

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

const (
	// repeatInterval is the longest silence of [Node.Reports].
	repeatInterval = time.Second
	// settleInterval lets a burst of changes leave as one report.
	settleInterval = 5 * time.Millisecond
	// siftInterval is the least time between looks at news that may be of another election.
	siftInterval = 100 * time.Millisecond

	// An arbiter's listing is used again for leastListingAge, or for listingThrift
	// times as long as it took, so that no number of readers can keep the arbiter busy.
	leastListingAge = 250 * time.Millisecond
	mostListingAge  = 5 * time.Second
	listingThrift   = 20
)

// Elections returns the elections that this member has joined, by name.
func (n *Node) Elections() []*Election {
	n.mutex.Lock()
	elections := slices.Collect(maps.Values(n.elections))
	n.mutex.Unlock()
	slices.SortFunc(elections, func(a, b *Election) int { return strings.Compare(a.name, b.name) })
	return elections
}

// List returns the elections and shard sets of the whole cluster, by name. What it
// says of those that this member has not joined may be a moment old.
func (n *Node) List(ctx context.Context) (status.Listing, error) {
	listing, err := n.listed(ctx)
	if err != nil {
		return status.Listing{}, err
	}
	var lines []status.Election
	for _, e := range n.Elections() {
		_, listed := find(listing, e.name)
		if leader, _ := e.hint(); listed || listing.Partial || leader.Name != "" || e.campaigns() {
			lines = append(lines, driver.View{Leader: leader.Name, Token: leader.Token, Address: leader.Address}.Line(e.name))
		}
	}
	listing.Elections = append(lines, listing.Elections...)
	return listing.Sorted(), nil
}

func (e *Election) campaigns() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.leading != nil
}

// find looks an election up in a sorted listing.
func find(listing status.Listing, election string) (status.Election, bool) {
	i, found := slices.BinarySearchFunc(listing.Elections, election, func(line status.Election, name string) int {
		return strings.Compare(line.Election, name)
	})
	if !found {
		return status.Election{}, false
	}
	return listing.Elections[i], true
}

// catalogue is the arbiter's latest listing.
type catalogue struct {
	turn    chan struct{} // holds a token while somebody uses the rest
	listing status.Listing
	until   time.Time
}

func (n *Node) listed(ctx context.Context) (status.Listing, error) {
	lister, ok := n.arbiter.(driver.Lister)
	if !ok {
		return status.Listing{Partial: true}, nil
	}
	c := &n.catalogue
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return status.Listing{}, context.Cause(ctx)
	}
	if began := time.Now(); !began.Before(c.until) {
		listing, err := lister.List(ctx)
		if err != nil {
			return listing, fmt.Errorf("cannot list the elections: %w", err)
		}
		c.listing, c.until = listing.Sorted(), time.Now().Add(min(max(leastListingAge, listingThrift*time.Since(began)), mostListingAge))
	}
	return c.listing, nil
}

// joined returns the election of that name, or nil. The empty name stands for the
// only election, or else for "default".
func (n *Node) joined(name string) (_ *Election, of int, err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.closed {
		return nil, 0, ErrClosed
	}
	if name == "" {
		name = "default"
		if len(n.elections) == 1 {
			for name = range n.elections {
				break
			}
		}
	}
	return n.elections[name], len(n.elections), nil
}

// Status describes any election of the cluster, without joining it. If there is none
// of that name, the error is [ErrNoElection].
//
// The empty name stands for the only election that this member has joined, or else
// for the one called "default". With neither, the report names no election, and
// describes only the member and its cluster.
func (n *Node) Status(ctx context.Context, election string) (status.Report, error) {
	e, count, err := n.joined(election)
	switch {
	case err != nil:
		return status.Report{}, err
	case e != nil:
		return e.Status(), nil
	case election == "":
		report := n.observe(status.Election{})
		report.Reason = fmt.Sprintf("no election was named, and this member has joined %d", count)
		return report, nil
	}
	listing, err := n.listed(ctx)
	if err != nil {
		return status.Report{}, err
	}
	switch line, found := find(listing, election); {
	case found:
		return n.observe(line), nil
	case listing.Partial:
		return status.Report{}, fmt.Errorf("%w among those that this member can see: %.253q", ErrNoElection, election)
	default:
		return status.Report{}, fmt.Errorf("%w: %.253q", ErrNoElection, election)
	}
}

// observe describes an election that this member has not joined.
func (n *Node) observe(line status.Election) status.Report {
	report := status.Report{Ready: true, ListsAgree: true, Exclusive: true, Warnings: []string{}}
	if observer, ok := n.arbiter.(driver.Observer); ok {
		report = observer.Observe(line)
	} else {
		if joined := n.Elections(); len(joined) > 0 { // which shows whether the arbiter can be reached
			own := joined[0].Status()
			report.Cluster, report.Mode, report.Ready, report.NotReady = own.Cluster, own.Mode, own.Ready, own.NotReady
		}
		report.Leader, report.Token, report.LeaderAddress, report.Members = line.Leader, line.Token, line.LeaderAddress, []status.Member{}
		if line.Leader == nil {
			report.Reason = "nobody holds the lease"
		}
	}
	report.Name, report.Arbiter, report.Election, report.Changes = n.member.Name, n.arbiter.Kind(), line.Election, []status.Change{}
	report.Shards = n.sets.status(report.Shards)
	return report
}

// Reports yields [Node.Status] at once, whenever it changes, and once a second
// otherwise, until ctx ends or it has yielded an error. A slow reader skips to the
// latest.
func (n *Node) Reports(ctx context.Context, election string) iter.Seq2[status.Report, error] {
	return func(yield func(status.Report, error) bool) {
		var last status.Report
		var due time.Time
		for ctx.Err() == nil {
			var changed, closed, stirred <-chan struct{}
			if e, _, _ := n.joined(election); e != nil {
				changed, closed = e.news.next(), e.open.Done()
			}
			if observer, ok := n.arbiter.(driver.Observer); ok {
				stirred = observer.Changed()
			}
			report, err := n.Status(ctx, election)
			if now := report.Steady(); err != nil || !time.Now().Before(due) || !reflect.DeepEqual(now, last) {
				if !yield(report, err) || err != nil {
					return
				}
				last, due = now, time.Now().Add(repeatInterval)
			}
			sifted := time.After(siftInterval)
			time.Sleep(settleInterval)
			select {
			case <-changed:
			case <-closed:
			case <-ctx.Done():
			case <-time.After(time.Until(due)):
			case <-stirred:
				select {
				case <-changed:
				case <-sifted:
				}
			}
		}
	}
}
