package drivertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings"
)

func init() { maps.Copy(suite, shardSuite) }

// shardSuite is what a shard set promises. It is skipped on an arbiter that has none.
var shardSuite = map[string]func(*Fleet){
	"ShardsSpreadAndAllKnowTheOwners": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b")
		s.awaitEven("a", "b")
		s.join("c") // late, and only to watch
		s.awaitKnown("a", "b", "c")
		s.lasts(2 * TTL)
		_, err := s.sets["c"].Owner("unlisted")
		f.Is(err, hustings.ErrNoLeader)
	},
	"ANewMemberTakesItsShareOfShards": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b")
		s.awaitEven("a", "b")
		s.moves(len(s.keys)/3, func() {
			s.serve("c")
			s.awaitEven("a", "b", "c")
		})
		s.awaitKnown("a", "b", "c")
	},
	"TheShardsOfAMemberCutOffMoveAndNoOthers": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b", "c")
		s.awaitEven("a", "b", "c")
		s.moves(len(s.keys)/3, func() {
			f.Cut("a")
			s.awaitEven("b", "c")
		})
		Eventually(f, "a knows that it is out of touch", func() bool { return !s.sets["a"].Status().Synced })
		s.awaitKnown("b", "c")
		f.Heal("a")
		s.awaitEven("a", "b", "c")
		s.awaitKnown("a", "b", "c")
	},
	"ShardsSurviveAStall": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b")
		s.awaitEven("a", "b")
		f.Cut("a")
		s.lasts(TTL / 4)
		f.Heal("a")
		s.lasts(2 * TTL)
	},
	"ClosingHandsShardsOverAndFreesTheName": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b", "c")
		s.awaitEven("a", "b", "c")
		for i, leave := range []func() error{s.nodes["c"].Close, s.sets["b"].Close} {
			f.Must(leave())
			left := time.Now()
			s.awaitEven([]string{"a", "b"}[:2-i]...)
			if waited := time.Since(left); waited > TTL*3/4 {
				f.Errorf("the successors waited %v: the leases or the note were not withdrawn", waited)
			}
		}
		f.Must(s.sets["a"].Close())
		s.serve("b") // tokens must rise though everybody has left
		s.awaitEven("b")
		s.awaitKnown("b")
	},
	"AnUnhealthyMemberShedsItsShards": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a", "b")
		s.awaitEven("a", "b")
		s.sets["a"].SetHealth(errors.New("the disk is full"))
		s.awaitEven("b")
		s.sets["a"].SetHealth(nil)
		s.awaitEven("a", "b")
	},
	"ShardsComeAndGoAndListsMayDiffer": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a")
		s.awaitEven("a")
		all := s.keys
		s.keys = all[:len(all)/2]
		s.serve("b")
		s.keys = all
		s.awaitEven("a", "b")

		s.keys = append(slices.Clone(all[4:]), "new", "newer")
		for _, set := range s.sets {
			f.Must(set.Set(s.keys))
		}
		s.awaitEven("a", "b")
		Eventually(f, "a key that has gone has no owner", func() bool {
			_, err := s.sets["a"].Owner(all[0])
			return errors.Is(err, hustings.ErrNoLeader)
		})
	},
	"AShardSetAndAnElectionMayShareAName": func(f *Fleet) {
		s := newSpread(f)
		s.serve("a")
		s.awaitEven("a")
		f.Campaign(f.enter("a", s.nodes["a"]))
		first := f.NextIs("a")
		f.Must(s.sets["a"].Close())
		f.Lasts(first, TTL)
	},
}

// spread runs members of one shard set, and fails the test if the tenures of a key
// ever overlap or its tokens do not rise.
type spread struct {
	*Fleet
	keys  []string
	nodes map[string]*hustings.Node
	sets  map[string]*hustings.Shards

	mutex   sync.Mutex
	working map[string]hustings.Leader
	last    map[string]hustings.Tenure
	changes int // how often work has begun or ended
}

func newSpread(f *Fleet) *spread {
	s := &spread{
		Fleet: f, nodes: map[string]*hustings.Node{}, sets: map[string]*hustings.Shards{},
		working: map[string]hustings.Leader{}, last: map[string]hustings.Tenure{},
		// Keys that a careless arbiter would mix up, or fail to store.
		keys: []string{"a", "A", "a/b", "a/", "..", Subject, `é "%2F' \`, fmt.Sprintf("%0255d", 0)},
	}
	for i := range 4 {
		s.keys = append(s.keys, fmt.Sprint(i))
	}
	return s
}

func addressOf(name string) string { return "https://" + name + "/é?a=b,c" }

func (s *spread) join(name string) *hustings.Shards {
	s.Helper()
	if s.nodes[name] == nil {
		node := s.Start(name, s.Logger.With("member", name))
		s.Cleanup(func() { s.Must(node.Close()) })
		s.nodes[name] = node
	}
	set, err := s.nodes[name].Shards(Subject, hustings.WithAdvertise(addressOf(name)))
	if errors.Is(err, errors.ErrUnsupported) {
		s.Skip(err)
	}
	s.Must(err)
	s.sets[name] = set
	return set
}

func (s *spread) serve(names ...string) {
	s.Helper()
	for _, name := range names {
		set := s.join(name)
		s.Must(set.Set(s.keys))
		go func() {
			// It returns only when the set is closed.
			_ = set.Lead(context.Background(), func(ctx context.Context, key string, tenure hustings.Tenure) error {
				defer s.begin(name, key, tenure)()
				<-ctx.Done()
				return nil
			})
		}()
	}
}

func (s *spread) begin(name, key string, tenure hustings.Tenure) (end func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, working := s.working[key]; working || s.last[key].Check() == nil {
		s.Errorf("%s began on %q while another tenure lasted", name, key)
	}
	if last := s.last[key].Token(); tenure.Token() <= last {
		s.Errorf("the token of %s for %q, %d, is not above %d", name, key, tenure.Token(), last)
	}
	s.working[key], s.last[key] = hustings.Leader{Name: name, Token: tenure.Token(), Address: addressOf(name)}, tenure
	s.changes++
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.working, key)
		s.changes++
	}
}

func (s *spread) snapshot() (working map[string]hustings.Leader, changes int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.working), s.changes
}

// awaitEven waits until the named members, and no others, work on equal shares.
func (s *spread) awaitEven(names ...string) {
	s.Helper()
	Eventually(s, fmt.Sprint("the keys are spread over ", names), func() bool {
		working, _ := s.snapshot()
		counts := map[string]int{}
		for _, key := range s.keys {
			counts[working[key].Name]++
		}
		return len(working) == len(s.keys) && !slices.ContainsFunc(names, func(name string) bool { return counts[name] != len(s.keys)/len(names) })
	})
}

// awaitKnown waits until the named members know who works on each key.
func (s *spread) awaitKnown(names ...string) {
	s.Helper()
	for _, name := range names {
		Eventually(s, name+" knows every owner", func() bool {
			working, _ := s.snapshot()
			return !slices.ContainsFunc(s.keys, func(key string) bool {
				owner, err := s.sets[name].Owner(key)
				return err != nil || owner != working[key]
			})
		})
	}
}

// moves checks how many keys move during a change, and for a while after it.
func (s *spread) moves(want int, change func()) {
	s.Helper()
	_, before := s.snapshot()
	change()
	time.Sleep(TTL)
	if _, after := s.snapshot(); after-before != 2*want {
		s.Fatalf("work began or ended %d times, where %d keys should have moved", after-before, want)
	}
}

// lasts checks that nothing disturbs any key for a while.
func (s *spread) lasts(while time.Duration) {
	s.Helper()
	_, before := s.snapshot()
	time.Sleep(while)
	if _, after := s.snapshot(); after != before {
		s.Fatalf("work began or ended %d times, where nothing should have changed", after-before)
	}
}
