package drivertest

import (
	"context"
	"errors"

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
