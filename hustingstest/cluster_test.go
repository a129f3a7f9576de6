package hustingstest_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
)

type spell struct {
	hustings.Tenure
	name string
	ctx  context.Context
}

func campaign(t *testing.T, node *hustings.Node, name string, spells chan<- spell) {
	election, err := node.Election("scheduler")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = election.Lead(context.Background(), func(ctx context.Context, tenure hustings.Tenure) error {
			spells <- spell{tenure, name, ctx}
			<-ctx.Done()
			return nil
		})
	}()
}

func TestAPausedLeaderBelievesThatItLeadsUntilItResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, spells := hustingstest.New(hustingstest.Config{}), make(chan spell, 10)
		defer cluster.Close()
		for _, name := range []string{"a", "b", "c"} {
			campaign(t, cluster.Node(name), name, spells)
		}
		old := <-spells
		cluster.Pause(old.name)
		time.Sleep(100 * time.Millisecond)
		cluster.Resume(old.name)
		if time.Sleep(time.Minute); len(spells) > 0 || old.Check() != nil {
			t.Fatal("a short pause cost the lease")
		}

		cluster.Pause(old.name)
		cluster.Heal()
		next := <-spells
		if time.Sleep(time.Minute); old.Check() != nil || old.ctx.Err() != nil || next.Token() <= old.Token() {
			t.Fatalf("the paused leader was told (%v, %v), or its token %d is not below %d", old.Check(), old.ctx.Err(), old.Token(), next.Token())
		}
		if cluster.Resume(old.name); old.Check() == nil {
			t.Error("the check passes after the pause")
		}
		if <-old.ctx.Done(); !errors.Is(context.Cause(old.ctx), hustings.ErrLost) {
			t.Errorf("the cause is %v", context.Cause(old.ctx))
		}
		if time.Sleep(time.Minute); next.Check() != nil {
			t.Error("the resumed node upset its successor")
		}

		cluster.Pause(next.name)
		campaign(t, cluster.Restart(next.name), next.name, spells)
		if last := <-spells; last.name != old.name {
			t.Errorf("%s leads", last.name)
		}
		cluster.Pause(old.name) // and is closed like that
	})
}

func TestMembersJoinWitnesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, spells := hustingstest.New(hustingstest.Config{Witnesses: []string{"u", "v", "w"}, Durable: true}), make(chan spell, 10)
		defer cluster.Close()
		election, _ := cluster.Node("u").Election("scheduler")
		if err := election.Lead(t.Context(), nil); !errors.Is(err, hustings.ErrConfig) {
			t.Errorf("a witness that tries to lead gets %v", err)
		}
		campaign(t, cluster.Join("x"), "x", spells)
		got := (<-spells).name
		campaign(t, cluster.Join("y"), "y", spells)
		cluster.Crash("x")
		got += (<-spells).name
		campaign(t, cluster.Restart("x"), "x", spells)
		cluster.Partition("y")
		got += (<-spells).name

		cluster.Crash("x")
		cluster.Partition("u", "v")
		campaign(t, cluster.Join("z"), "z", spells)
		if time.Sleep(time.Minute); len(spells) > 0 {
			t.Fatal("a newcomer reached across the partition")
		}
		cluster.Crash("y")
		cluster.Heal()
		if got += (<-spells).name; got != "xyxz" {
			t.Errorf("the leaders were %s", got)
		}
	})
}
