package drivertest

import (
	"errors"
	"testing"
	"time"

	"github.com/hustings/hustings"
)

// Balanced is a [Bed] whose members reach the arbiter through a balancer. [Run]
// skips the scenarios that need one on any other.
type Balanced interface {
	// Forget makes all that the member's open connections carry vanish, for good
	// and with no reset. New connections work.
	Forget(name string)
}

func (f *Fleet) forget(names ...string) {
	balanced, ok := f.Bed.(Balanced)
	if !ok {
		f.Skip("the bed has no balancer")
	}
	for _, name := range names {
		balanced.Forget(name)
	}
}

func workOutlastsForgottenConnections(f *Fleet) {
	first := f.Elect("a", "b")
	follower := f.Join("c")
	f.Hears(follower, first)
	f.forget("a", "b", "c")
	f.Lasts(first, 2*TTL)
	first.Withdraw()
	f.Hears(follower, f.NextIs("b"))
}

func aStandbyWithAForgottenConnectionTakesOver(f *Fleet) {
	f.Elect("a", "b")
	f.forget("b")
	f.Cut("a")
	began := time.Now()
	// A second and a half is for servers that round a lease up, or sweep now and then.
	if waited := f.NextIs("b").Since.Sub(began); waited > 2*TTL+1500*time.Millisecond {
		f.Errorf("nobody led for %v", waited)
	}
	f.Heal("a")
}

// Restorable is a [Bed] whose arbiter keeps its state in a store with backups.
type Restorable interface {
	Bed
	// Backup copies the store. The function that it returns puts the copy back,
	// while the members run.
	Backup() (restore func())
}

// RunRestores checks that a store which goes back brings no overlap, no falling
// token and no second claim, while a member that knew it before is running. The
// scenarios run one after another, so their beds may share a server.
func RunRestores(t *testing.T, newBed func(testing.TB) Restorable) {
	t.Run("Emptied", func(t *testing.T) {
		bed := newBed(t)
		f, restore := NewFleet(t, bed), bed.Backup()
		long := hustings.WithTTL(2 * TTL) // so that the lease outlasts the restore
		f.Campaign(f.Join("a", long))
		first := f.Next()
		f.Hears(f.Campaign(f.Join("b", long)), first)
		f.AwaitLine(first, "b")
		tick := soon()
		claimed := first.Claim(f.Context(), tick)
		f.Cut("a") // it leads on, and the store no longer knows
		restore()
		f.goOn(f.NextIs("b"), tick, claimed)
	})
	t.Run("Restored", func(t *testing.T) {
		bed := newBed(t)
		f := NewFleet(t, bed)
		current, restore := f.Elect("a", "b"), bed.Backup()
		for _, heir := range []string{"b", "a", "b"} {
			current.Resign()
			next := f.NextIs(heir)
			f.AwaitLine(next, current.Name)
			current = next
		}
		tick := soon()
		claimed := current.Claim(f.Context(), tick)
		restore()
		f.Stopped(current, hustings.ErrLost)
		f.goOn(f.Next(), tick, claimed)
	})
}

// goOn follows the first tenure after a restore with one of a member that knows
// nothing of it, and that starts only when all who do have gone.
func (f *Fleet) goOn(s *Spell, tick time.Time, claimed error) {
	f.Helper()
	if !errors.Is(claimed, errors.ErrUnsupported) {
		f.Must(claimed)
		f.Is(s.Claim(f.Context(), tick), hustings.ErrClaimed)
		f.Must(s.Claim(f.Context(), soon()))
	}
	for _, m := range f.Members {
		if m != s.Member {
			f.Must(m.Close())
		}
	}
	f.Must(s.Close())
	newcomer := f.Campaign(f.Join("c"))
	f.Hears(newcomer, f.NextIs("c"))
	f.Heal("a")
}
