package lease_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
)

func without(names, others string) string {
	return strings.Join(slices.DeleteFunc(each(names), func(name string) bool { return strings.Contains(others, name) }), "")
}

type mistake struct {
	voters string
	ttl    lease.Duration
	lost   []string
}

// mistakes gives a member every list that has it, and some wrong TTLs and lost voters.
func mistakes(name, voters string) []mistake {
	all := []mistake{{voters, step, nil}, {voters, 3600 * second, nil}, {name, ttl, each(without(voters, name))}}
	for chosen := range lease.Set(1 << 6) {
		list := ""
		for place := range chosen.All() {
			list += "abcdex"[place : place+1]
		}
		if strings.Contains(list, name) && list != voters {
			all = append(all, mistake{list, ttl, nil})
		}
	}
	return all
}

func TestOneMembersMistakeNeverStopsTheOthers(t *testing.T) {
	for _, voters := range []string{"abc", "abcd"} {
		for _, name := range []string{"a", "c"} {
			for _, m := range mistakes(name, voters) {
				for _, emptied := range []bool{false, true} {
					t.Run(fmt.Sprint(voters, name, m, emptied), func(t *testing.T) {
						b := founded(t, voters, ttl)
						s := b.seat(voters, ttl)
						if emptied {
							b.empty(name)
						}
						b.start(name, m.voters, m.ttl, m.lost...)
						b.hear(name, "") // it takes a moment to connect
						b.run(3 * ttl)
						b.stop(name)
						b.run(ttl)
						b.start(name, voters, ttl)
						b.run(ttl)
						b.wantTerms(voters, voters+"/2")
						s.wantUnbroken()
					})
				}
			}
		}
	}
}

// A member that lists only itself looks like a cluster of one that is being grown,
// and may be leading. So the others lead only with it, until it is corrected.
func TestOneMembersMistakeAtTheFirstStart(t *testing.T) {
	for _, name := range each("abc") {
		for _, m := range mistakes(name, "abc") {
			t.Run(fmt.Sprint(name, m), func(t *testing.T) {
				b := newBed(t)
				b.start("abc", "abc", ttl)
				b.start(name, m.voters, m.ttl)
				s := b.seat(without("abc", name), ttl)
				if m.voters == name {
					s.reach = "abc"
				}
				b.run(ttl + second)
				s.want(true)
				b.start(name, "abc", ttl)
				b.run(3 * ttl)
				b.wantTerms("abc", "abc/2")
				b.stop(name)
				b.run(ttl)
				s.want(true)
			})
		}
	}
}

func TestARolledChangeFinishes(t *testing.T) {
	for _, change := range [][2]string{{"abc", "abd"}, {"abc", "abcde"}, {"abcde", "abc"}, {"abcd", "ab"}, {"a", "abc"}, {"ab", "b"}, {"abc", "abc"}} {
		for seed := range uint64(12) {
			from, to := change[0], change[1]
			t.Run(fmt.Sprint(from, ">", to, " seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				before, after := ttl*lease.Duration(1+random.IntN(2)), ttl*lease.Duration(1+random.IntN(2))
				if len(without(from, to))*2 == len(from) {
					after = before // half of a list cannot also change its TTL in the same step
				}
				b := founded(t, from, before)
				for _, i := range random.Perm(len(to)) {
					if len(from) > 2 && i == 0 && random.IntN(2) == 0 {
						b.empty(to[i : i+1])
					}
					b.start(to[i:i+1], to, after)
					b.run(lease.Duration(random.Int64N(int64(2 * ttl))))
				}
				b.run(4 * max(before, after))
				b.wantTerms(to, fmt.Sprint(to, "/", after/second))
				b.stop(without(from, to))
				b.seat(to, after).want(true)
			})
		}
	}
}

func TestALeaderStaysWhileVotersChangeOneAtATime(t *testing.T) {
	for _, change := range [][2]string{{"abc", "abd"}, {"abc", "abcde"}, {"abcde", "abc"}, {"abcde", "abcdx"}} {
		from, to := change[0], change[1]
		t.Run(from+">"+to, func(t *testing.T) {
			b := founded(t, from, ttl)
			s := b.seat("abcdex", ttl)
			newcomers := without(to, from)
			for _, name := range each(newcomers + without(to, newcomers)) {
				b.start(name, to, ttl)
				b.run(ttl + 2*step)
			}
			b.run(ttl)
			b.wantTerms(to, to+"/2")
			b.stop(without(from, to))
			b.run(ttl)
			s.wantUnbroken()
		})
	}
}

// A change is stuck while a member honours other terms than its own. What holds it
// up is then among the voters of those lists that are silent, or have other settings.
func TestAStuckChangeShowsWhatWillFinishIt(t *testing.T) {
	for _, c := range []struct {
		name, from, honoured, silent, differing, to string
		stick, finish                               func(*bed)
	}{
		{
			name: "stopped half-way", from: "abc", honoured: "abc/2", differing: "bc", to: "abd",
			stick:  func(b *bed) { b.start("ad", "abd", ttl) },
			finish: func(b *bed) { b.start("b", "abd", ttl) },
		},
		{
			name: "the new voters are not running", from: "abc", honoured: "abc/2", silent: "de", differing: "c", to: "abcde",
			stick:  func(b *bed) { b.start("ab", "abcde", ttl) },
			finish: func(b *bed) { b.start("d", "abcde", ttl) },
		},
		{
			name: "most voters are dropped at once", from: "abc", honoured: "abc/2", differing: "bc", to: "ade",
			stick:  func(b *bed) { b.start("ade", "ade", ttl) },
			finish: func(b *bed) { b.stop("bc"); b.start("a", "ade", ttl, "b", "c") },
		},
		{
			name: "a majority is lost", from: "abc", honoured: "abc/2", silent: "bc", to: "a",
			stick:  func(b *bed) { b.stop("bc"); b.start("a", "a", ttl) },
			finish: func(b *bed) { b.start("a", "a", ttl, "b", "c") },
		},
		{
			name: "the dropped half is stopped too soon", from: "abcd", honoured: "abcd/2>ab/2", silent: "cd", to: "ab",
			stick:  func(b *bed) { b.stop("cd"); b.start("ab", "ab", ttl) },
			finish: func(b *bed) { b.start("c", "abcd", ttl) },
		},
		{
			name: "two halves drop each other", from: "abcd", honoured: "ab/2+cd/2", differing: "cd", to: "abcd",
			stick: func(b *bed) {
				b.start("ab", "ab", ttl)
				b.start("cd", "cd", ttl)
				b.cut("ab", "cd")
				b.run(ttl)
				b.heal()
			},
			finish: func(b *bed) { b.start("abcd", "abcd", ttl) },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := founded(t, c.from, ttl)
			c.stick(b)
			b.run(10 * ttl)
			b.wantTerms("a", c.honoured)
			var silent, differing string
			a := b.members["a"].Stance()
			for _, name := range each("abcde") {
				switch m := b.members[name]; {
				case !a.Honours.Lists(name) && !slices.Contains(a.Own.Voters, name):
				case m.Voter == nil:
					silent += name
				case m.Stance().Own.Compare(a.Own) != 0:
					differing += name
				}
			}
			if silent != c.silent || differing != c.differing {
				t.Errorf("%q are silent and %q differ, want %q and %q", silent, differing, c.silent, c.differing)
			}
			c.finish(b)
			b.run(3 * ttl)
			b.wantTerms("a", c.to+"/2")
			b.seat(c.to, ttl).want(true)
		})
	}
}

func TestMembersThatAllDifferStillFound(t *testing.T) {
	b := newBed(t)
	b.start("a", "abc", ttl)
	b.start("b", "abd", ttl)
	b.run(3 * ttl)
	b.wantTerms("ab", "abc/2")
	b.seat("ab", ttl).want(true)
}

func TestMembersThatFoundAtOnceFoundOneLine(t *testing.T) {
	b := newBed(t)
	b.start("ab", "abc", ttl)
	b.cut("a", "b")
	b.run(ttl)
	silent := b.members["a"].peer()
	b.hear("a", "b")
	b.members["b"].Advance(b.now, 1, []lease.Peer{silent})
	if first, second := b.members["a"].Charter(), b.members["b"].Charter(); len(first) != 1 || !first.Equal(second) {
		t.Errorf("got %v and %v", first, second)
	}
}
