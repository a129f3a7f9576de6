package drivertest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/algorithm/clique"
)

// suite is what an Election promises, whichever arbiter it stands on.
var suite = map[string]func(*Fleet){
	"OneLeadsAndAllHearOfIt": func(f *Fleet) {
		first := f.Elect("a", "b")
		f.Lasts(first, 2*TTL)
		f.Join("c") // late, and only to watch
		for _, m := range f.Members {
			f.Hears(m, first)
			if leader, err := m.Leader(); err != nil || leader.Name != "a" || leader.Token != first.Token() {
				f.Errorf("%s says that %v leads (%v)", m.Name, leader, err)
			}
		}
		if left := first.Remaining(); left > TTL || !first.Exclusive() {
			f.Errorf("the tenure has %v left, and exclusive is %v", left, first.Exclusive())
		}
	},
	"ResigningHandsOver": func(f *Fleet) {
		current := f.Elect("a", "b", "c")
		for _, heir := range []string{"b", "c", "a"} {
			current.Resign()
			f.Stopped(current, hustings.ErrResigned)
			next := f.NextIs(heir)
			f.Hears(current.Member, next)
			f.AwaitLine(next, current.Name)
			current = next
		}
	},
	"AMemberAloneLeadsAgainUnderANewToken": func(f *Fleet) {
		f.Elect("a").Resign()
		f.NextIs("a")
	},
	"TheLeaseIsKeptUntilTheWorkEnds": func(f *Fleet) {
		first := f.Elect("a", "b")
		first.Linger.Add(1)
		func() {
			defer first.Linger.Done()
			first.Withdraw()
			f.Stopped(first, context.Canceled)
			f.Lasts(first, 2*TTL)
		}()
		f.NextIs("b")
		f.Is(first.Check(), hustings.ErrLost)
		f.Is(Receive(f, "Lead to return", first.Returned), context.Canceled)
	},
	"AnUnhealthyMemberDoesNotLead": func(f *Fleet) {
		first := f.Elect("a", "b", "c")
		sick := errors.New("the disk is full")
		f.Members["b"].SetHealth(sick)
		f.AwaitNext(first, "c")
		first.SetHealth(sick)
		f.Stopped(first, sick)
		second := f.NextIs("c")
		first.SetHealth(nil)
		f.AwaitLine(second, "a")
		second.Withdraw()
		f.NextIs("a")
	},
	"AStandbyThatWithdrawsNeverLeads": func(f *Fleet) {
		first := f.Elect("a", "b", "c")
		f.Members["b"].Withdraw()
		f.Is(Receive(f, "Lead to return", f.Members["b"].Returned), context.Canceled)
		first.Withdraw()
		f.NextIs("c")
	},
	"ALeaderCutOffStopsBeforeItsSuccessorStarts": func(f *Fleet) {
		first := f.Elect("a", "b")
		f.Cut("a")
		f.Stopped(first, hustings.ErrLost)
		second := f.NextIs("b")
		f.Hears(first.Member, nil)
		_, err := first.Leader()
		f.Is(err, hustings.ErrNoLeader)

		f.Heal("a")
		f.Hears(first.Member, second)
		f.AwaitLine(second, "a")
		f.Is(first.Check(), hustings.ErrLost)
		f.Lasts(second, TTL/2)
		second.Withdraw()
		f.NextIs("a")
	},
	"AFollowerCutOffNamesNoLeaderAndDisturbsNone": func(f *Fleet) {
		first, follower := f.Elect("a", "b"), f.Join("c")
		f.Hears(follower, first)
		f.Cut("c")
		f.Hears(follower, nil)
		f.Heal("c")
		f.Hears(follower, first)
		f.Lasts(first, TTL/2)
	},
	"WorkOutlastsForgottenConnections":          workOutlastsForgottenConnections,
	"AStandbyWithAForgottenConnectionTakesOver": aStandbyWithAForgottenConnectionTakesOver,
	"ATenureSurvivesAStallAndAReset": func(f *Fleet) {
		first := f.Elect("a", "b")
		f.Cut("a")
		f.Lasts(first, TTL/4)
		f.Heal("a")
		f.Lasts(first, 2*TTL)
	},
	"ClosingHandsOverAndEndsEverything": func(f *Fleet) {
		first := f.Elect("a", "b")
		hints := first.Watch(context.Background())
		f.Must(first.Node.Close())
		if !first.over() {
			f.Error("Close returned before the work did")
		}
		f.Is(Receive(f, "Lead to return", first.Returned), hustings.ErrClosed)
		if waited := f.NextIs("b").Since.Sub(first.until); waited > TTL/2 {
			f.Errorf("the successor waited %v: the lease was not released", waited)
		}
		for range hints {
			continue // until the channel is closed
		}
		_, err := first.Node.Election("another")
		f.Is(err, hustings.ErrClosed)
	},
	"LeavingHandsOverAndFreesTheName": func(f *Fleet) {
		first := f.Elect("a", "b")
		f.Must(first.Close())
		if !first.over() {
			f.Error("Close returned before the work did")
		}
		f.Is(Receive(f, "Lead to return", first.Returned), hustings.ErrClosed)
		second := f.NextIs("b")
		if waited := second.Since.Sub(first.until); waited > TTL/2 {
			f.Errorf("the successor waited %v: the lease was not released", waited)
		}
		again := f.Campaign(f.enter("a", first.Node, hustings.WithGrace(TTL/3)))
		f.Must(first.Close()) // the old election no longer speaks for the name
		first.SetHealth(errors.New("closed"))
		f.AwaitLine(second, "a")
		f.Must(second.Close())
		f.Hears(again, f.NextIs("a"))
		if report := first.Status(); report.Leader != nil || report.Ready {
			f.Errorf("a closed election says %+v", report)
		}
	},
	"AMemberThatJoinsAgainHearsOfTheLeader": func(f *Fleet) {
		first, follower := f.Elect("a"), f.Join("b")
		f.Hears(follower, first)
		f.Must(follower.Close())
		f.Hears(f.enter("b", follower.Node), first)
	},
	"TokensRiseAfterEverybodyHasLeft": func(f *Fleet) {
		first := f.Elect("a")
		f.Must(first.Close())
		f.Campaign(f.enter("a", first.Node))
		f.NextIs("a")
	},
	"AllHearTheLeadersAddress": func(f *Fleet) {
		const address = `https://[::1]:8443/é?a=b,c "d"`
		f.Campaign(f.Join("a", hustings.WithAdvertise(address))).Address = address
		first := f.Next()
		f.Campaign(f.Join("b"))
		f.AwaitLine(first, "b")
		f.Join("c")
		agree := func(s *Spell) {
			for _, m := range f.Members {
				f.Hears(m, s)
				if leader, _ := m.Leader(); leader.Address != s.Address || m.Status().LeaderAddress != s.Address {
					f.Errorf("%s gives the addresses %q and %q for %s", m.Name, leader.Address, m.Status().LeaderAddress, s.Name)
				}
			}
		}
		agree(first)
		first.Resign()
		agree(f.NextIs("b"))
	},
	"ATickIsClaimedOnceAcrossTenures": func(f *Fleet) {
		first := f.Elect("a", "b")
		tick := f.claimFirst(first)
		f.Is(first.Claim(f.Context(), tick), hustings.ErrClaimed)
		first.Resign()
		second := f.NextIs("b")
		f.Is(first.Claim(f.Context(), tick.Add(time.Second)), hustings.ErrLost)
		f.Is(second.Claim(f.Context(), tick), hustings.ErrClaimed)
		f.Is(second.Claim(f.Context(), tick.Add(-time.Millisecond)), hustings.ErrClaimed)
		tick = soon()
		f.Must(second.Claim(f.Context(), tick))

		f.Must(first.Close())
		f.Must(second.Close())
		f.Campaign(f.Join("c"))
		third := f.NextIs("c")
		f.Is(third.Claim(f.Context(), tick), hustings.ErrClaimed)
		f.Must(third.Claim(f.Context(), soon()))
	},
	"OfClaimsMadeAtOnceOneSucceeds": func(f *Fleet) {
		first := f.Elect("a")
		f.claimFirst(first)
		var claims sync.WaitGroup
		var won atomic.Int64
		tick := soon()
		for range 8 {
			claims.Go(func() {
				if err := first.Claim(f.Context(), tick); err == nil {
					won.Add(1)
				} else if !errors.Is(err, hustings.ErrClaimed) {
					f.Error(err)
				}
			})
		}
		if claims.Wait(); won.Load() != 1 {
			f.Errorf("%d claims of one tick succeeded", won.Load())
		}
		f.Lasts(first, TTL/2)
	},
	"ALeaderCutOffClaimsNothing": func(f *Fleet) {
		first := f.Elect("a", "b")
		f.claimFirst(first)
		f.Cut("a")
		ctx, cancel := context.WithTimeout(f.Context(), Patience)
		defer cancel()
		f.Is(first.Claim(ctx, soon()), hustings.ErrLost)
		f.Must(f.NextIs("b").Claim(ctx, soon()))
		f.Heal("a")
	},
	"ALogThatBlocksHoldsUpNothing": func(f *Fleet) {
		reading := make(chan struct{})
		defer close(reading)
		f.Logger = slog.New(blocked{f.Logger.Handler(), reading})
		first := f.Elect("a", "b")
		f.Cut("a")
		second := f.NextIs("b")
		f.Heal("a")
		f.AwaitLine(second, "a")
		f.Hears(first.Member, second)
		second.Resign()
		f.Lasts(f.NextIs("a"), TTL)
	},
	"LeadReturnsWhatTheWorkDoes": func(f *Fleet) {
		m, failure := f.Join("a"), errors.New("the work failed")
		f.Is(m.Lead(f.Context(), func(ctx context.Context, _ hustings.Tenure) error {
			f.Is(m.Lead(ctx, nil), hustings.ErrBusy)
			return failure
		}), failure)
		f.Hears(m, nil)
	},
	"ANameGivesOneElection": func(f *Fleet) {
		m := f.Join("a")
		if again, err := m.Node.Election(Subject); again != m.Election {
			f.Errorf("asking again gave another election (%v)", err)
		}
		for name, options := range map[string][]hustings.Option{
			Subject: {hustings.WithGrace(TTL / 3)}, "": nil, "two words": nil, "other": {hustings.WithGrace(TTL)},
		} {
			_, err := m.Node.Election(name, options...)
			f.Is(err, hustings.ErrConfig)
		}
	},
	"AnHeirIsHonouredOrRefused": func(f *Fleet) {
		first := f.Elect("a", "b", "c")
		for _, m := range f.Members {
			if m.ResignTo("nobody") == nil {
				f.Errorf("%s accepts an heir that is no member", m.Name)
			}
		}
		if err := first.ResignTo("c"); err != nil {
			f.Is(err, errors.ErrUnsupported)
			f.Lasts(first, TTL/2)
			return
		}
		f.NextIs("c")
	},
	"APriorityIsHonouredOrRefused": func(f *Fleet) {
		first := f.Elect("a", "b", "c")
		if err := f.Members["c"].SetPriority(1); err != nil {
			f.Is(err, errors.ErrUnsupported)
			for _, option := range []hustings.Option{hustings.WithPriority(1), hustings.WithPreemption(0), hustings.WithNominator(clique.Bully())} {
				_, err := first.Node.Election("other", option)
				f.Is(err, errors.ErrUnsupported)
			}
			return
		}
		f.AwaitNext(first, "c")
		first.Resign()
		f.NextIs("c")
	},
}

// soon returns a tick that is about to come, in whole milliseconds.
func soon() time.Time { return time.Now().Add(10 * time.Millisecond).Truncate(time.Millisecond) }

// claimFirst claims a tick, or skips the scenario if the arbiter records none.
func (f *Fleet) claimFirst(s *Spell) time.Time {
	f.Helper()
	tick := soon()
	err := s.Claim(f.Context(), tick)
	if errors.Is(err, errors.ErrUnsupported) {
		f.Skip(err)
	}
	f.Must(err)
	return tick
}

// blocked is a log that takes no line until reading is closed.
type blocked struct {
	slog.Handler
	reading <-chan struct{}
}

func (b blocked) Handle(ctx context.Context, record slog.Record) error {
	<-b.reading
	return b.Handler.Handle(ctx, record)
}

func (b blocked) WithAttrs(attrs []slog.Attr) slog.Handler {
	return blocked{b.Handler.WithAttrs(attrs), b.reading}
}
