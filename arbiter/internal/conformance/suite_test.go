package conformance

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/hustingstest"
)

// suite is what an Election promises, whichever arbiter it stands on.
var suite = map[string]func(*fleet){
	"OneLeadsAndAllHearOfIt": func(f *fleet) {
		first := f.elect("a", "b")
		f.lasts(first, 2*ttl)
		f.join("c") // late, and only to watch
		for _, m := range f.members {
			f.hears(m, first)
			if leader, err := m.Leader(); err != nil || leader.Name != "a" || leader.Token != first.Token() {
				f.Errorf("%s says that %v leads (%v)", m.name, leader, err)
			}
		}
		if left := first.Remaining(); left > ttl || !first.Exclusive() {
			f.Errorf("the tenure has %v left, and exclusive is %v", left, first.Exclusive())
		}
	},
	"ResigningHandsOver": func(f *fleet) {
		current := f.elect("a", "b", "c")
		for _, heir := range []string{"b", "c", "a"} {
			current.Resign()
			f.stopped(current, hustings.ErrResigned)
			next := f.nextIs(heir)
			f.hears(current.member, next)
			f.awaitLine(next, current.name)
			current = next
		}
	},
	"AMemberAloneLeadsAgainUnderANewToken": func(f *fleet) {
		f.elect("a").Resign()
		f.nextIs("a")
	},
	"TheLeaseIsKeptUntilTheWorkEnds": func(f *fleet) {
		first := f.elect("a", "b")
		first.hold.Add(1)
		func() {
			defer first.hold.Done()
			first.withdraw()
			f.stopped(first, context.Canceled)
			f.lasts(first, 2*ttl)
		}()
		f.nextIs("b")
		f.is(first.Check(), hustings.ErrLost)
		f.is(receive(f, "Lead to return", first.returned), context.Canceled)
	},
	"AnUnhealthyMemberDoesNotLead": func(f *fleet) {
		first := f.elect("a", "b", "c")
		sick := errors.New("the disk is full")
		f.members["b"].SetHealth(sick)
		f.awaitNext(first, "c")
		first.SetHealth(sick)
		f.stopped(first, sick)
		second := f.nextIs("c")
		first.SetHealth(nil)
		f.awaitLine(second, "a")
		second.withdraw()
		f.nextIs("a")
	},
	"AStandbyThatWithdrawsNeverLeads": func(f *fleet) {
		first := f.elect("a", "b", "c")
		f.members["b"].withdraw()
		f.is(receive(f, "Lead to return", f.members["b"].returned), context.Canceled)
		first.withdraw()
		f.nextIs("c")
	},
	"ALeaderCutOffStopsBeforeItsSuccessorStarts": func(f *fleet) {
		first := f.elect("a", "b")
		f.cut("a")
		f.stopped(first, hustings.ErrLost)
		second := f.nextIs("b")
		f.hears(first.member, nil)
		_, err := first.Leader()
		f.is(err, hustings.ErrNoLeader)

		f.heal("a")
		f.hears(first.member, second)
		f.awaitLine(second, "a")
		f.is(first.Check(), hustings.ErrLost)
		f.lasts(second, ttl/2)
		second.withdraw()
		f.nextIs("a")
	},
	"AFollowerCutOffNamesNoLeaderAndDisturbsNone": func(f *fleet) {
		first, follower := f.elect("a", "b"), f.join("c")
		f.hears(follower, first)
		f.cut("c")
		f.hears(follower, nil)
		f.heal("c")
		f.hears(follower, first)
		f.lasts(first, ttl/2)
	},
	"ATenureSurvivesAStallAndAReset": func(f *fleet) {
		first := f.elect("a", "b")
		f.cut("a")
		f.lasts(first, ttl/4)
		f.heal("a")
		f.lasts(first, 2*ttl)
	},
	"ClosingHandsOverAndEndsEverything": func(f *fleet) {
		first := f.elect("a", "b")
		hints := first.Watch(context.Background())
		f.check(first.arbiter.Close())
		if !first.over() {
			f.Error("Close returned before the work did")
		}
		f.is(receive(f, "Lead to return", first.returned), hustings.ErrClosed)
		if waited := f.nextIs("b").since.Sub(first.until); waited > ttl/2 {
			f.Errorf("the successor waited %v: the lease was not released", waited)
		}
		for range hints {
			continue // until the channel is closed
		}
		_, err := first.arbiter.Election("another")
		f.is(err, hustings.ErrClosed)
	},
	"LeadReturnsWhatTheWorkDoes": func(f *fleet) {
		m, failure := f.join("a"), errors.New("the work failed")
		f.is(m.Lead(f.Context(), func(ctx context.Context, _ hustings.Tenure) error {
			f.is(m.Lead(ctx, nil), hustings.ErrBusy)
			return failure
		}), failure)
		f.hears(m, nil)
	},
	"ANameGivesOneElection": func(f *fleet) {
		m := f.join("a")
		if again, err := m.arbiter.Election(subject); again != m.Election {
			f.Errorf("asking again gave another election (%v)", err)
		}
		for name, options := range map[string][]hustings.Option{
			subject: {hustings.WithGrace(ttl / 3)}, "": nil, "two words": nil, "other": {hustings.WithGrace(ttl)},
		} {
			_, err := m.arbiter.Election(name, options...)
			f.is(err, hustings.ErrConfig)
		}
	},
	"AnHeirIsHonouredOrRefused": func(f *fleet) {
		first := f.elect("a", "b", "c")
		if err := first.ResignTo("c"); err != nil {
			f.is(err, errors.ErrUnsupported)
			f.lasts(first, ttl/2)
			return
		}
		f.nextIs("c")
	},
	"APriorityIsHonouredOrRefused": func(f *fleet) {
		first := f.elect("a", "b", "c")
		if err := f.members["c"].SetPriority(1); err != nil {
			f.is(err, errors.ErrUnsupported)
			for _, option := range []hustings.Option{hustings.WithPriority(1), hustings.WithPreemption(0), hustings.WithNominator(clique.Bully())} {
				_, err := first.arbiter.Election("other", option)
				f.is(err, errors.ErrUnsupported)
			}
			return
		}
		f.awaitNext(first, "c")
		first.Resign()
		f.nextIs("c")
	},
}

func TestQuorumConforms(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := hustingstest.New(hustingstest.Config{Names: []string{"a", "b", "c", "d", "e"}, TTL: ttl})
				t.Cleanup(cluster.Close)
				test(newFleet(t, quorumBed{cluster}))
			})
		})
	}
}

type quorumBed struct{ *hustingstest.Cluster }

func (b quorumBed) start(name string, _ *slog.Logger) arbiter { return b.Node(name) }
func (b quorumBed) cut(name string)                           { b.Partition(name) }
func (b quorumBed) heal(string)                               { b.Heal() }
