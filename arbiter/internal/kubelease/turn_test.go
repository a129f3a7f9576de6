package kubelease

import (
	"testing"
	"time"
)

func TestPlan(t *testing.T) {
	const now, free, lot = 10 * time.Second, 13 * time.Second, time.Second
	released := func(r record) view { return view{stored(t, r.without("a")), now} }
	for name, test := range map[string]struct {
		view  view
		yield time.Duration
		move  move
		due   time.Duration
	}{
		"no Lease yet":           {view{absent("job", 1), now}, 0, acquire, now},
		"first in line":          {view{held(t, "a", "me"), free}, 0, acquire, free},
		"third in line":          {view{held(t, "a", "b", "c", "me"), free}, 0, acquire, free + 2*turn},
		"room in line":           {view{held(t, "a", "b"), free}, 0, enrol, 0},
		"a full line":            {view{held(t, "a", "b", "c", "d", "e"), free}, 0, acquire, free + 4*turn + lot},
		"too late to enrol":      {view{held(t, "a", "b"), now}, 0, acquire, now + turn},
		"released to the line":   {released(held(t, "a", "me")), 0, acquire, now},
		"just resigned":          {released(held(t, "a")), free, acquire, free},
		"its own write, unheard": {view{held(t, "me"), free}, 0, adopt, now},
		"its last tenure":        {view{held(t, "was me"), free}, 0, release, now},
	} {
		b := bidder{identity: "me", former: "was me", yield: test.yield, draw: func() time.Duration { return lot }}
		if move, due := b.plan(test.view, now); move != test.move || due != test.due {
			t.Errorf("%s: move %d at %v, want %d at %v", name, move, due, test.move, test.due)
		}
	}
}

func TestAPlaceInAFullLineGoesByLot(t *testing.T) {
	b := bidder{identity: "me", draw: func() time.Duration { return time.Second }}
	b.plan(view{held(t, "a", "b", "c", "d", "e"), 3 * time.Second}, 0)
	if move, due := b.plan(view{held(t, "b", "c", "d", "e"), 8 * time.Second}, 5*time.Second); move != enrol || due != 6*time.Second {
		t.Errorf("move %d at %v, want to enrol at 6s", move, due)
	}
}
