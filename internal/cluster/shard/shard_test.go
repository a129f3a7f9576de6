package shard

import (
	"maps"
	"reflect"
	"slices"
	"testing"
)

// prompt is long enough for a few messages and one new plan.
const prompt = 6*mostWire + ttl/25

func TestMembersStartedTogetherSpreadTheKeysOnce(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys := names(0, 1+w.random.IntN(300))
		w.opens = Time(w.random.IntN(3)) * 2 * ttl // as when the voters have just started too
		for range 1 + w.random.IntN(6) {
			w.start(keys)
			w.run(w.upTo(ttl / 4))
		}
		w.run(max(w.opens-w.now, 0) + ttl/2 + prompt)
		w.even(len(keys))
		w.rest()
		if moves := w.moves(); moves != len(keys) || w.opens == 0 && w.refused > 0 {
			w.Fatalf("%d keys took %d grants and %d refusals", len(keys), moves, w.refused)
		}
	})
}

func TestANewMemberTakesItsShareAndNothingElseMoves(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys := w.fleet()
		newcomer := w.start(keys)
		w.run(ttl/2 + 2*prompt)
		w.even(len(keys))
		w.rest()
		if moves, share := w.moves(), len(keys)/len(w.actors); moves != share || len(w.keysOf(newcomer)) != share || w.refused > 0 {
			w.Fatalf("%d keys moved with %d refusals, for a share of %d: %v", moves, w.refused, share, w.counts())
		}
	})
}

func TestOnlyADeadMembersKeysMove(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys, victim := w.fleet(), w.anyone()
		lost := w.keysOf(victim)
		victim.crash()
		w.run(ttl + prompt)
		w.even(len(keys))
		w.rest()
		if moved := slices.Sorted(maps.Keys(w.grants)); !slices.Equal(moved, lost) || w.moves() != len(lost) || w.refused > 0 {
			w.Fatalf("%v were lost, and %v moved with %d refusals", lost, moved, w.refused)
		}
	})
}

func TestAMemberThatStopsServingHandsOverAtOnceAndLaterTakesItsShareBack(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys, sick := w.fleet(), w.anyone()
		had := len(w.keysOf(sick))
		sick.serve(false)
		w.run(prompt)
		w.even(len(keys))
		w.rest()
		if moves := w.moves(); moves != had || len(w.keysOf(sick)) > 0 || w.notes[sick.name] != "" {
			w.Fatalf("it had %d keys, %d moved, and its note is %q: %v", had, moves, w.notes[sick.name], w.counts())
		}
		sick.serve(true)
		w.rest()
		w.even(len(keys))
	})
}

func TestARollingDeployMovesAKeyAtMostTwiceOnAverage(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys := w.fleet()
		surge, pause, old := w.random.IntN(2) == 0, w.upTo(2*ttl), slices.Clone(w.actors)
		for _, a := range old {
			if surge {
				w.start(keys)
				w.run(pause)
			}
			a.serve(false)
			if w.run(pause); !surge {
				w.start(keys)
				w.run(pause)
			}
		}
		w.rest()
		w.even(len(keys))
		// Where the keys do not divide evenly, a member may stop with one over its share.
		if moves, most := w.moves(), 2*len(keys)+len(old)-1; moves > most {
			w.Fatalf("%d keys on %d members made %d moves (surge %v, pause %d)", len(keys), len(old), moves, surge, pause)
		}
	})
}

func TestNewKeysMoveNoOthers(t *testing.T) {
	seeds(t, 40, func(w *world) {
		before := len(w.fleet())
		keys := names(0, before+1+w.random.IntN(50))
		for _, a := range w.actors {
			a.list(keys)
			w.run(w.upTo(mostWire))
		}
		w.rest()
		w.even(len(keys))
		if moves := w.moves(); moves > len(keys)-before+w.refused {
			w.Fatalf("%d new keys made %d moves", len(keys)-before, moves)
		}
	})
}

func TestKeysGoOnlyToMembersThatListThem(t *testing.T) {
	seeds(t, 40, func(w *world) {
		all := map[string]bool{}
		for range 2 + w.random.IntN(4) {
			from := w.random.IntN(100)
			maps.Copy(all, w.start(names(from, from+1+w.random.IntN(150))).lists)
			w.rest()
			if len(w.owners) != len(all) {
				w.Fatalf("%d keys of %d are owned", len(w.owners), len(all))
			}
		}
		for _, a := range w.actors {
			a.list(names(50, 120))
			w.run(w.upTo(ttl))
		}
		w.rest()
		w.even(70)
	})
}

func TestANewcomerWithAnotherListTakesItsShare(t *testing.T) {
	for name, lists := range map[string][2][]string{
		"half of the keys":        {names(0, 200), names(0, 100)},
		"more than one note asks": {names(0, 3000), names(1, 3000)},
	} {
		t.Run(name, func(t *testing.T) {
			seeds(t, 3, func(w *world) {
				w.start(lists[0])
				w.rest()
				w.moves()
				w.start(lists[1])
				w.rest()
				w.even(len(lists[0]))
				if moves := w.moves(); moves != len(lists[0])/2 {
					w.Fatalf("%d moves", moves)
				}
			})
		})
	}
}

func TestListsThatNeverStandStillDoNotStarveANewcomer(t *testing.T) {
	seeds(t, 10, func(w *world) {
		w.start(names(0, 200))
		w.start(names(0, 200))
		w.rest()
		newcomer := w.start(names(0, 200))
		for i := range 40 {
			w.actors[i%3].list(names(i, 200+i))
			w.run(ttl / 5)
		}
		if got := len(w.keysOf(newcomer)); got < 60 {
			w.Fatalf("the newcomer has %d keys", got)
		}
	})
}

func TestASlowKeyHoldsUpNoOther(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys := w.fleet()
		leaver := slices.MaxFunc(w.actors, func(a, b *actor) int { return a.self.owned - b.self.owned })
		had := w.keysOf(leaver)
		w.drain[had[0]] = 10 * ttl
		leaver.serve(false)
		w.run(prompt)
		if left := w.keysOf(leaver); len(left) != 1 || len(w.owners) != len(keys) || Address(w.notes[leaver.name]) == "" {
			w.Fatalf("it still has %v, and its note is %q", left, w.notes[leaver.name])
		}
		w.rest()
		w.even(len(keys))
		if moves := w.moves(); moves != len(had) {
			w.Fatalf("%d moves for %d keys", moves, len(had))
		}
	})
}

func TestAKeyThatKeepsFailingMovesNoOther(t *testing.T) {
	seeds(t, 40, func(w *world) {
		keys := w.fleet()
		for range 10 {
			w.actors[slices.IndexFunc(w.actors, func(a *actor) bool { return a.name == w.owners[keys[0]] })].release(keys[0])
			w.run(prompt + w.upTo(ttl))
			w.even(len(keys))
		}
		if len(w.grants) != 1 || w.moves() != 10 {
			w.Fatalf("other keys moved: %v", w.grants)
		}
	})
}

func TestAMemberThatCannotTakeKeysSeldomIdlesThem(t *testing.T) {
	seeds(t, 5, func(w *world) {
		keys := w.fleet()
		w.start(keys).deaf = true
		idle := 0
		for range 100 {
			if w.run(ttl); len(w.owners) < len(keys) {
				idle++
			}
		}
		if idle > 15 {
			w.Fatalf("keys were idle at %d looks in 100", idle)
		}
	})
}

func TestAnyHistoryEndsEvenAndAtRest(t *testing.T) {
	seeds(t, 50, func(w *world) {
		keys := w.fleet()
		for range 15 {
			switch a := w.anyone(); w.random.IntN(6) {
			case 0:
				w.start(keys)
			case 1:
				if len(w.actors) > 1 {
					w.run(prompt) // so that the model knows all that it has won
					a.serve(false)
					a.send(a.crash)
					w.run(mostWire + 1)
				}
			case 2:
				a.serve(!a.willing)
			case 3:
				keys = names(w.random.IntN(20), 20+w.random.IntN(100))
				fallthrough
			case 4:
				a.list(keys)
			case 5:
				w.drain[keys[w.random.IntN(len(keys))]] = w.upTo(3 * ttl)
			}
			w.run(w.upTo(ttl))
		}
		for _, a := range w.actors {
			a.list(keys)
			a.serve(true)
		}
		w.rest()
		w.even(len(keys))
		for _, a := range w.actors {
			summary := a.Summary()
			if len(a.keys) != len(keys) || len(a.members) != len(w.actors) || summary.Free != 0 || !summary.ListsAgree || !a.Step(w.now).AtRest {
				w.Fatalf("%s remembers %d keys and %d members, and says %+v", a.name, len(a.keys), len(a.members), summary)
			}
		}
	})
}

// Members of different releases share a set, so these values may never change.
func TestTheNoteKeepsItsFormat(t *testing.T) {
	n := New("a", "http://a:80", ttl)
	n.List(1, []string{"x", "y", "x"})
	n.Serve(1, true)
	n.wants = []uint64{hash("x")}
	const want = "1\nhttp://a:80\n2bgb8mygkivlp\nocfe5v9md2mm \n2"
	if got := n.announcement(); got != want {
		t.Errorf("the note is %q", got)
	}
	full := note{"http://a:80", true, hash("x") + hash("y"), 2, n.wants}
	for raw, want := range map[string]note{
		want: full, want + "\nlater": full, "1\nhere\n\n": {address: "here"}, "2" + want[1:]: {}, "1\nhere": {}, "": {},
	} {
		if got := parseNote(raw); !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v", raw, got)
		}
	}
}

func BenchmarkPlanOf100000Keys(b *testing.B) {
	w := newWorld(b, 0)
	keys := names(0, 100_000)
	for range 5 {
		w.start(keys)
	}
	w.rest()
	for b.Loop() {
		w.actors[0].plan(w.now)
	}
}

func TestALargeShareIsAskedForAPieceAtATime(t *testing.T) {
	keys, n := names(0, 20*mostAsking), New("a", "", ttl)
	n.List(0, keys)
	n.Serve(0, true)
	n.Synced(0, true)
	n.SeeMember(0, "a", n.Step(0).Note)
	var asked []string
	for won := range keys {
		if asked = append(asked, n.Step(ttl).Take...); len(asked) != min(mostAsking, len(keys)-won) {
			t.Fatalf("with %d keys won, %d are being asked for", won, len(asked))
		}
		n.Taken(ttl, asked[0], true)
		n.SeeOwner(ttl, asked[0], "a")
		asked = asked[1:]
	}
	if orders := n.Step(2 * ttl); !orders.AtRest {
		t.Errorf("with all keys won: %+v", orders)
	}
}
