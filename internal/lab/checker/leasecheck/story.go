package leasecheck

import (
	"fmt"
	"slices"
	"strings"
)

// tell turns the path to a bad state into the steps of one real run.
func (c *cluster) tell(path []int) *Violation {
	events, end := c.unfold(path)
	property, last := c.judge(&end)
	events = append(events, last...)
	var runs [parties][][]edge
	for party := range runs {
		runs[party] = c.shortestRun(party, events)
	}
	v := &Violation{Property: property, Detail: breaches[property]}
	ticks := 0
	for i, e := range events {
		if e.move == tick {
			for party, run := range runs {
				v.Steps = append(v.Steps, c.steps(ticks, party, run[i])...)
			}
			ticks++
			continue
		}
		for party, run := range runs {
			if party != e.party {
				v.Steps = append(v.Steps, c.steps(ticks, party, run[i])...)
			}
		}
		v.Steps = append(v.Steps, c.steps(ticks, e.party, runs[e.party][i])...)
	}
	return v
}

// unfold follows a path without renumbering the voters at each step.
func (c *cluster) unfold(path []int) (events []event, actual state) {
	actual = c.initial()
	searched := actual
	for _, index := range path {
		searched = c.canonical(c.choose(&searched)[index].after)
		choices := c.choose(&actual)
		twin := choices[slices.IndexFunc(choices, func(x choice) bool { return c.canonical(x.after) == searched })]
		events, actual = append(events, twin.event), twin.after
	}
	return events, actual
}

// shortestRun finds the fewest steps by which a party, in its full table, plays
// its part in the events. It returns those that it takes up to and in each event.
func (c *cluster) shortestRun(party int, events []event) [][]edge {
	type place struct {
		done  int // events
		state uint32
	}
	type arrival struct {
		from place
		by   *edge // nil for another party's event
	}
	p, inboxes := c.parties[party], c.inboxes(party, events)
	arrivals := map[place]arrival{{}: {}}
	queue := []place{{}}
	for ; queue[0].done < len(events); queue = queue[1:] {
		at := queue[0]
		visit := func(to place, by *edge) {
			if _, seen := arrivals[to]; !seen {
				arrivals[to], queue = arrival{at, by}, append(queue, to)
			}
		}
		next := events[at.done]
		own := next.move == tick || next.party == party
		if !own {
			visit(place{at.done + 1, at.state}, nil)
		}
		for i := range p.full.edges[at.state] {
			if e := &p.full.edges[at.state][i]; own && p.takes(e, inboxes[at.done], next.move) {
				visit(place{at.done + 1, e.to}, e)
			}
		}
		for i := range p.full.edges[at.state] {
			if e := &p.full.edges[at.state][i]; p.full.hidden(e) && e.open(inboxes[at.done]) {
				visit(place{at.done, e.to}, e)
			}
		}
	}
	run := make([][]edge, len(events))
	for at := queue[0]; at != (place{}); at = arrivals[at].from {
		if a := arrivals[at]; a.by != nil {
			run[a.from.done] = slices.Insert(run[a.from.done], 0, *a.by)
		}
	}
	return run
}

// inboxes returns what a party has been sent before each event.
func (c *cluster) inboxes(party int, events []event) []messageSet {
	inboxes := make([]messageSet, len(events)+1)
	for i, e := range events {
		inboxes[i+1] = inboxes[i]
		if e.move == tick {
			continue
		}
		m, input := c.output(e)
		if first, end := receivers(m); first <= party && party < end {
			inboxes[i+1] |= 1 << input
		}
	}
	return inboxes
}

func (c *cluster) steps(ticks, party int, edges []edge) (steps []Step) {
	a := c.parties[party].full
	for _, e := range edges {
		text := a.labels[e.action].text
		for output, m := range a.outputs {
			switch {
			case e.emits != 1<<output:
			case m.kind == work:
				text = fmt.Sprintf("leads, with token %d", c.tokens[m.tenure])
			case text == "":
				text = "sends " + c.describe(m)
			case a.labels[e.action].input.kind == nothing:
				text += ", and sends " + c.describe(m)
			case m.kind == grant:
				text += ", and grants it"
			default:
				text += ", and refuses it"
			}
		}
		if text != "" {
			text = strings.Replace(text, partyName(party)+"'s", "its", 1)
			steps = append(steps, Step{Tick: ticks, Text: partyName(party) + " " + text})
		}
	}
	return steps
}
