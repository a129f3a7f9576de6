package hustings_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/hustingstest"
)

// rest is long enough for any change in a shard set to run its course.
const rest = 5 * driver.DefaultTTL

// tenancy is a shard set whose members have joined three witnesses. It fails the
// test if two of them ever work on one key, or a key's token does not rise.
type tenancy struct {
	*hustingstest.Cluster
	t    *testing.T
	keys []string
	sets map[string]*hustings.Shards
	work func(ctx context.Context, key string) error // set it before any member serves

	mutex  sync.Mutex
	owners map[string]string
	tokens map[string]uint64
	starts map[string]int
	causes map[string]error // why each key's work was last told to stop
}

func tenants(from, to int) (keys []string) {
	for i := from; i < to; i++ {
		keys = append(keys, fmt.Sprint("tenant-", i))
	}
	return keys
}

func withTenancy(t *testing.T, keys int, test func(*testing.T, *tenancy)) {
	synctest.Test(t, func(t *testing.T) {
		s := &tenancy{
			Cluster: hustingstest.New(hustingstest.Config{Witnesses: []string{"u", "v", "w"}}),
			t:       t, keys: tenants(0, keys), sets: map[string]*hustings.Shards{},
			owners: map[string]string{}, tokens: map[string]uint64{}, starts: map[string]int{}, causes: map[string]error{},
			work: func(ctx context.Context, _ string) error {
				<-ctx.Done()
				return nil
			},
		}
		defer s.Close()
		test(t, s)
	})
}

func (s *tenancy) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *tenancy) serve(names ...string) {
	for _, name := range names {
		set, err := s.Join(name).Shards("tenants", hustings.WithAdvertise("http://"+name))
		s.must(err)
		s.must(set.Set(s.keys))
		s.sets[name] = set
		go func() {
			_ = set.Lead(context.Background(), func(ctx context.Context, key string, tenure hustings.Tenure) error {
				s.locked(func() {
					if s.owners[key] != "" || tenure.Token() <= s.tokens[key] {
						s.t.Errorf("%s began on %s with token %d, after %q with %d", name, key, tenure.Token(), s.owners[key], s.tokens[key])
					}
					s.owners[key], s.tokens[key] = name, tenure.Token()
					s.starts[key]++
				})
				defer s.locked(func() {
					s.causes[key] = context.Cause(ctx)
					delete(s.owners, key)
				})
				return s.work(ctx, key)
			})
		}()
	}
}

func (s *tenancy) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

// after lets time pass, and returns who works on what, and how often each key's work
// has begun since the last call.
func (s *tenancy) after(span time.Duration) (owners map[string]string, starts map[string]int) {
	time.Sleep(span)
	synctest.Wait()
	s.locked(func() { owners, starts, s.starts = maps.Clone(s.owners), s.starts, map[string]int{} })
	return owners, starts
}

// expect checks that, after a span, the members work on even shares of all the keys,
// and that work has begun so many times.
func (s *tenancy) expect(span time.Duration, begun int, names ...string) (owners map[string]string) {
	s.t.Helper()
	owners, starts := s.after(span)
	counts := map[string]int{}
	for _, key := range s.keys {
		counts[owners[key]]++
	}
	shares := slices.Collect(maps.Values(counts))
	if !slices.Equal(slices.Sorted(maps.Keys(counts)), names) || slices.Max(shares)-slices.Min(shares) > 1 || len(owners) != len(s.keys) || sum(starts) != begun {
		s.t.Fatalf("%d keys lie as %v after %d starts; want %d even over %v after %d", len(owners), counts, sum(starts), len(s.keys), names, begun)
	}
	return owners
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

func keysOf(owners map[string]string, name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(owners)), func(key string) bool { return owners[key] != name })
}

func TestMembersStartedTogetherSpreadTheKeysOnce(t *testing.T) {
	for _, uptime := range []time.Duration{0, rest} { // of the voters
		withTenancy(t, 200, func(_ *testing.T, s *tenancy) {
			time.Sleep(uptime)
			for _, name := range []string{"a", "b", "c"} {
				s.serve(name)
				time.Sleep(300 * time.Millisecond)
			}
			s.expect(driver.DefaultTTL, 200, "a", "b", "c")
			s.expect(rest, 0, "a", "b", "c")
		})
	}
}

func TestANewMemberTakesItsShareAndNothingElseMoves(t *testing.T) {
	withTenancy(t, 200, func(t *testing.T, s *tenancy) {
		s.serve("a", "b", "c")
		s.expect(rest, 200, "a", "b", "c")
		s.serve("d")
		for _, key := range keysOf(s.expect(rest, 50, "a", "b", "c", "d"), "d") {
			if !errors.Is(s.causes[key], hustings.ErrResigned) {
				t.Fatalf("%s was given up with %v", key, s.causes[key])
			}
		}
	})
}

func TestOnlyALostMembersKeysMoveAndWithinATTL(t *testing.T) {
	for _, lose := range []func(*tenancy, string){(*tenancy).Crash, func(s *tenancy, name string) { s.Partition(name) }} {
		withTenancy(t, 200, func(_ *testing.T, s *tenancy) {
			s.serve("a", "b", "c", "d")
			s.expect(rest, 200, "a", "b", "c", "d")
			lose(s, "b")
			s.expect(driver.DefaultTTL*21/20, 50, "a", "c", "d")
			s.expect(rest, 0, "a", "c", "d")
		})
	}
}

func TestAVoterThatRestartsOrDiesMovesNoKey(t *testing.T) {
	withTenancy(t, 200, func(_ *testing.T, s *tenancy) {
		s.serve("a", "b")
		s.expect(rest, 200, "a", "b")
		for _, voter := range []string{"u", "v", "w"} {
			s.Restart(voter)
			s.expect(rest, 0, "a", "b")
		}
		s.Crash("u")
		s.expect(rest, 0, "a", "b")
		s.Crash("a")
		s.expect(driver.DefaultTTL*21/20, 100, "b")
	})
}

func TestAMemberThatStopsHandsOverFirst(t *testing.T) {
	withTenancy(t, 200, func(t *testing.T, s *tenancy) {
		s.serve("a", "b")
		key := keysOf(s.expect(rest, 200, "a", "b"), "a")[0]
		s.must(s.Node("a").Close())
		if s.expect(driver.DefaultTTL/20, 100, "b"); !errors.Is(s.causes[key], hustings.ErrClosed) {
			t.Errorf("the cause is %v", s.causes[key])
		}
	})
}

func TestARollingDeployMovesAKeyAtMostTwiceOnAverage(t *testing.T) {
	for _, surge := range []bool{false, true} {
		for _, pause := range []time.Duration{driver.DefaultTTL / 10, rest} {
			withTenancy(t, 200, func(t *testing.T, s *tenancy) {
				s.serve("a", "b", "c", "d", "e")
				s.expect(rest, 200, "a", "b", "c", "d", "e")
				for _, name := range []string{"a", "b", "c", "d", "e"} {
					steps := []func(){func() { s.must(s.Node(name).Close()) }, func() { s.serve(name + "2") }}
					if surge {
						slices.Reverse(steps)
					}
					for _, step := range steps {
						step()
						time.Sleep(pause)
					}
				}
				if _, starts := s.after(rest); sum(starts) > 2*200 {
					t.Errorf("with surge %v and pauses of %v, 200 keys moved %d times", surge, pause, sum(starts))
				}
				s.expect(rest, 0, "a2", "b2", "c2", "d2", "e2")
			})
		}
	}
}

func TestKeysComeAndGoWhileListsDiffer(t *testing.T) {
	withTenancy(t, 60, func(t *testing.T, s *tenancy) {
		s.serve("a", "b", "c")
		s.expect(rest, 60, "a", "b", "c")
		s.keys = tenants(30, 90)
		s.must(s.sets["a"].Set(s.keys))
		owners, _ := s.after(rest)
		if len(owners) != 90 || !slices.Equal(slices.DeleteFunc(keysOf(owners, "a"), func(key string) bool { return slices.Contains(s.keys, key) }), nil) {
			t.Fatalf("with two lists the owners are %v", owners)
		}
		if s.sets["b"].Status().ListsAgree {
			t.Error("the status says that the lists agree")
		}
		s.must(s.sets["b"].Set(s.keys))
		s.must(s.sets["c"].Set(s.keys))
		s.after(rest)
		s.expect(rest, 0, "a", "b", "c")
		if _, err := s.sets["a"].Owner("tenant-0"); !errors.Is(err, hustings.ErrNoLeader) || !s.sets["b"].Status().ListsAgree {
			t.Errorf("a key that has gone gives %v, and the status is %+v", err, s.sets["b"].Status())
		}
	})
}

func TestAKeyThatFailsOrDrainsSlowlyHoldsUpNoOther(t *testing.T) {
	withTenancy(t, 20, func(t *testing.T, s *tenancy) {
		drained := make(chan struct{})
		s.work = func(ctx context.Context, key string) error {
			if key == "tenant-0" {
				return errors.New("a bad row")
			}
			if <-ctx.Done(); key == "tenant-1" {
				<-drained
			}
			return nil
		}
		s.serve("a", "b")
		owners, starts := s.after(time.Minute)
		if tries := starts["tenant-0"]; len(owners) != 19 || sum(starts) != 19+tries || tries < 5 || tries > 12 {
			t.Fatalf("in a minute, work began as %v", starts)
		}
		slow := owners["tenant-1"]
		s.sets[slow].SetHealth(errors.New("ill"))
		if owners, _ = s.after(driver.DefaultTTL / 20); len(owners) != 19 || !slices.Equal(keysOf(owners, slow), []string{"tenant-1"}) {
			t.Fatalf("while one key drains, the owners are %v", owners)
		}
		if owners, _ = s.after(rest); owners["tenant-1"] != slow {
			t.Error("the key moved while it drained")
		}
		close(drained)
		if owners, _ = s.after(driver.DefaultTTL / 20); len(owners) != 19 || owners["tenant-1"] == slow {
			t.Errorf("once it has drained, the owners are %v", owners)
		}
	})
}

func TestAnUnhealthyMemberShedsItsKeys(t *testing.T) {
	withTenancy(t, 30, func(_ *testing.T, s *tenancy) {
		s.serve("a", "b", "c")
		s.expect(rest, 30, "a", "b", "c")
		s.sets["a"].SetHealth(errors.New("the disk is full"))
		s.expect(driver.DefaultTTL/20, 10, "b", "c")
		s.sets["a"].SetHealth(nil)
		s.expect(rest, 10, "a", "b", "c")
	})
}

func TestEveryNodeKnowsTheOwnersWithoutAllocating(t *testing.T) {
	withTenancy(t, 30, func(t *testing.T, s *tenancy) {
		s.serve("a", "b")
		owners := s.expect(rest, 30, "a", "b")
		for _, name := range []string{"a", "u"} {
			set, err := s.Node(name).Shards("tenants")
			s.must(err)
			s.after(driver.DefaultTTL / 20)
			for key, owner := range owners {
				if got, err := set.Owner(key); err != nil || got != (hustings.Leader{Name: owner, Token: s.tokens[key], Address: "http://" + owner}) {
					t.Fatalf("%s says that the owner of %s is %v, %v", name, key, got, err)
				}
			}
			keys := append(slices.Clone(s.keys), "unlisted")
			if count := testing.AllocsPerRun(100, func() {
				for _, key := range keys {
					_, _ = set.Owner(key)
				}
			}); count != 0 {
				t.Errorf("on %s, Owner makes %v allocations", name, count)
			}
		}
		s.Partition("a")
		s.after(rest)
		if _, err := s.sets["a"].Owner("tenant-0"); !errors.Is(err, hustings.ErrNoLeader) || s.sets["a"].Status().Synced {
			t.Errorf("a member that is cut off gives %v and %+v", err, s.sets["a"].Status())
		}
	})
}

func TestAShardSetRefusesMistakesAndCarriesOn(t *testing.T) {
	withTenancy(t, 4, func(t *testing.T, s *tenancy) {
		s.serve("a")
		s.expect(rest, 4, "a")
		set := s.sets["a"]
		witness, err := s.Node("u").Shards("tenants")
		s.must(err)
		_, ranked := s.Node("a").Shards("other", hustings.WithPriority(1))
		_, misnamed := s.Node("a").Shards("a=b")
		_, changed := s.Node("a").Shards("tenants", hustings.WithAdvertise("elsewhere"))
		brief, cancel := context.WithTimeout(t.Context(), rest)
		defer cancel()
		for want, err := range map[string]error{
			"empty": set.Set([]string{"x", ""}), "longer": set.Set([]string{strings.Repeat("x", 256)}), "control": set.Set([]string{"x\r"}),
			"too many": set.Set(tenants(0, 100_001)), "equal shares": ranked, "a=b": misnamed, "fixed": changed,
			"witness": witness.Lead(brief, nil),
		} {
			if !errors.Is(err, hustings.ErrConfig) || !strings.Contains(err.Error(), want) {
				t.Errorf("want an error with %q, and got %v", want, err)
			}
		}
		if err := set.Lead(t.Context(), nil); !errors.Is(err, hustings.ErrBusy) {
			t.Errorf("a second Lead gives %v", err)
		}
		s.expect(rest, 0, "a")
	})
}
