// Package ownarbiter shows an arbiter written against package driver alone. Its
// server is a table in memory, which stands for a database that members poll.
package ownarbiter

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

const poll = 10 * time.Millisecond

// server has a row for each election. It expires leases by its own clock.
type server struct {
	mutex sync.Mutex
	rows  map[string]*row
	cut   map[string]bool // the members whose requests are lost
	flaw  string          // a mistake to make on purpose
}

type row struct {
	holder  string
	address string
	token   uint64
	claimed time.Time
	expires time.Time
	line    []string // the candidates, the longest waiting first
}

func (r *row) held() bool { return time.Now().Before(r.expires) }

// arbiter is one member's link to the server.
type arbiter struct {
	server    *server
	member    driver.Member
	open      context.Context
	close     context.CancelFunc
	following sync.WaitGroup
}

func (a *arbiter) Kind() string          { return "table" }
func (a *arbiter) Member() driver.Member { return a.member }

func (a *arbiter) Join(election string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	s := &seat{server: a.server, election: election, settings: settings}
	ctx, leave := context.WithCancel(a.open)
	s.leave = leave
	a.following.Go(func() {
		for {
			var view driver.View
			if report := s.Report(); report.Leader != nil {
				view = driver.View{Leader: *report.Leader, Token: *report.Token, Address: report.LeaderAddress}
			}
			host.See(view)
			select {
			case <-time.After(poll):
			case <-ctx.Done():
				return
			}
		}
	})
	return s, nil
}

func (a *arbiter) Close() error {
	a.close()
	a.following.Wait()
	return nil
}

type seat struct {
	server   *server
	election string
	settings driver.Settings
	renewing sync.WaitGroup
	leave    context.CancelFunc
}

func (s *seat) Leave() error {
	s.leave()
	return nil
}

// transact runs a transaction on the election's row, unless the request is lost.
func (s *seat) transact(change func(*row)) {
	s.server.mutex.Lock()
	defer s.server.mutex.Unlock()
	if s.server.rows[s.election] == nil {
		s.server.rows[s.election] = new(row)
	}
	if !s.server.cut[s.settings.Name] {
		change(s.server.rows[s.election])
	}
}

func (s *seat) expiry() time.Time {
	if s.server.flaw == "expires early" {
		return time.Now().Add(s.settings.TTL / 2)
	}
	return time.Now().Add(s.settings.TTL)
}

func (s *seat) Acquire(ctx context.Context) (*driver.Lease, error) {
	name := s.settings.Name
	defer s.transact(func(r *row) { r.line = slices.DeleteFunc(r.line, func(n string) bool { return n == name }) })
	for {
		grant := driver.Grant{Sent: s.settings.Clock()} // before the request
		s.transact(func(r *row) {
			if !slices.Contains(r.line, name) {
				r.line = append(r.line, name)
			}
			r.line = slices.DeleteFunc(r.line, func(n string) bool { return s.server.cut[n] })
			if r.held() || r.line[0] != name {
				return
			}
			if s.server.flaw == "forgets claims" {
				r.claimed = time.Time{}
			}
			if r.token == 0 || s.server.flaw != "repeats tokens" {
				r.token++
			}
			r.holder, r.address, r.expires, grant.Token = name, s.settings.Advertise, s.expiry(), r.token
		})
		if grant.Token != 0 {
			lease := driver.NewLease(s.settings, grant)
			s.renewing.Go(func() { s.renew(lease) })
			return lease, nil
		}
		select {
		case <-time.After(poll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *seat) renew(lease *driver.Lease) {
	for {
		select {
		case <-time.After(s.settings.TTL / 5):
		case <-lease.Lost():
			return
		}
		sent := s.settings.Clock()
		s.transact(func(r *row) {
			if r.held() && r.token == lease.Grant().Token && lease.Extend(sent) {
				r.expires = s.expiry()
			}
		})
	}
}

func (s *seat) Release(lease *driver.Lease) {
	s.renewing.Wait()
	s.transact(func(r *row) {
		if r.token == lease.Grant().Token && s.server.flaw != "never releases" {
			r.expires = time.Time{}
		}
	})
}

// Claim makes the seat a [driver.Claimer], which is optional.
func (s *seat) Claim(ctx context.Context, lease *driver.Lease, tick time.Time) (err error) {
	for answered := false; ; {
		s.transact(func(r *row) {
			switch answered = true; {
			case !r.held() || r.token != lease.Grant().Token:
				err = driver.ErrLost
			case !tick.After(r.claimed):
				err = driver.ErrClaimed
			default:
				r.claimed = tick
			}
		})
		if answered {
			return err
		}
		select {
		case <-time.After(poll):
		case <-lease.Lost():
			return driver.ErrLost
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *seat) Report() status.Report {
	report := status.Report{Exclusive: true, Reason: "the table cannot be read"}
	s.transact(func(r *row) {
		if report.Ready, report.Reason = true, "the lease is free"; r.held() {
			report.Leader, report.Token, report.LeaderAddress, report.Reason = new(r.holder), new(r.token), r.address, ""
		}
		for _, name := range r.line {
			report.Members = append(report.Members, status.Member{Name: name, Role: status.Candidate})
			report.NextInLine = new(r.line[0])
		}
	})
	return report
}
