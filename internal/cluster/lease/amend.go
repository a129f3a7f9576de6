package lease

import (
	"cmp"
	"slices"
)

// clerk is the part of a voter that keeps its charter.
type clerk struct {
	charter Charter // all that it knows, which it honours once that is stored
	hearsay Charter // from members that it does not list, while it knows of nothing

	since   Time   // when what it honours last changed
	bequest Bounds // its highest bounds then, or when its wait ended, or zero
	divided Time   // since when it could have founded but for differing lists, or zero
}

// Charter returns all the terms that the member knows of, stored or not.
func (v *Voter) Charter() Charter { return v.clerk.charter }

// Learn takes what another member honours (rule 11). Anybody may bring news of a
// line that this member knows, but only a listed voter another founding: a stray
// process must not be able to make the cluster depend on it.
func (v *Voter) Learn(name string, honours Charter) {
	c := &v.clerk
	listed := v.config.Own.TTL == 0 || slices.Contains(v.config.Own.Voters, name) || c.charter.Lists(name)
	for _, line := range honours {
		if _, known := c.charter.find(line.Founding); known || listed {
			c.charter = c.charter.with(line)
		} else if len(c.charter) == 0 {
			c.hearsay = c.hearsay.with(line)
		}
	}
}

// follow is all that a member does about terms if it does not vote. It could
// never amend a line that the voters do not share, so it drops such a line once
// it hears a quorum of the others.
func (v *Voter) follow(heard []Peer) {
	var shared Charter
	var founded Set
	for place, peer := range heard {
		v.Learn(peer.Name, peer.Honours)
		if len(peer.Honours) > 0 {
			founded |= One(place)
		}
	}
	for _, line := range v.clerk.charter {
		if slices.ContainsFunc(heard, func(p Peer) bool { _, known := p.Honours.find(line.Founding); return known }) {
			shared = append(shared, line)
		}
	}
	if len(shared) < len(v.clerk.charter) && NewRoll(shared, heard).Quorum(founded) {
		v.clerk.charter = shared
	}
	v.restate(func(s *Stance) { s.Honours = v.clerk.charter })
}

// HearOutdated takes the lists of the members of version 1 that this one hears
// now. They may be leading on a majority of those.
func (v *Voter) HearOutdated(lists [][]string) { v.restate(func(s *Stance) { s.Outdated = lists }) }

// amend learns, founds, adds and retires terms, and returns when to look again.
func (v *Voter) amend(now Time, wall Token, heard []Peer) Time {
	c := &v.clerk
	for _, peer := range heard {
		v.Learn(peer.Name, peer.Honours)
	}
	if len(c.charter) > 0 {
		v.Learn("", c.hearsay) // it may know better than the listed voter did
		c.hearsay = nil
	}
	v.honour(now)
	a := assembly{voters: append([]Peer{{v.config.Identity, v.stance}}, heard...)}
	if !v.stance.Waiting() { // by now it has heard any that were called lost by mistake
		a.lost = slices.DeleteFunc(slices.Clone(v.config.Lost), func(name string) bool { return a.stance(name) != nil })
	}

	wake := Never
	if len(c.charter) == 0 && !v.stance.Waiting() {
		wake = v.found(now, a)
	}
	for _, line := range c.charter {
		if len(line.Next) == 0 {
			c.charter = c.charter.with(a.propose(line))
		} else {
			c.charter = c.charter.with(a.retire(line, wall))
		}
	}
	return min(wake, v.honour(now))
}

// honour brings the stance up to what is stored. It returns when the voter will
// be ready to retire a generation, which is once no lease can remain that was
// won without the next (rule 14).
func (v *Voter) honour(now Time) (ready Time) {
	c, honours := &v.clerk, v.clerk.charter
	if v.config.Durable {
		honours = v.disk.stored.Honours
	}
	if !honours.Equal(v.stance.Honours) {
		c.since, c.bequest = now, Bounds{}
	}
	if !v.stance.Waiting() {
		v.raise(honours.Inherited())
		c.bequest = cmp.Or(c.bequest, v.highest)
	}
	var retiring Duration
	for _, line := range honours {
		for _, terms := range line.Current {
			if len(line.Next) > 0 {
				retiring = max(retiring, terms.TTL)
			}
		}
	}
	var bequest Bounds
	switch ready = c.since.Add(retiring); {
	case retiring == 0:
		ready = Never
	case now >= ready:
		bequest, ready = c.bequest, Never
	}
	v.restate(func(s *Stance) { s.Honours, s.Bequest = honours, bequest })
	return ready
}

// found starts a line, if a majority has waited and heard of none (rule 12).
func (v *Voter) found(now Time, a assembly) (wake Time) {
	c, own := &v.clerk, v.config.Own
	if len(c.hearsay) > 0 {
		c.charter, c.hearsay = c.hearsay, nil
		return Never
	}
	waited := func(s *Stance) bool { return !s.Waiting() }
	able, founder, rivals := a.majority(own.Voters, waited), v.config.Identity, Duration(0)
	var ttls []Duration
	for _, voter := range a.voters {
		if !slices.Contains(own.Voters, voter.Name) {
			continue
		}
		for _, list := range voter.Outdated {
			able = able && a.majority(list, waited)
		}
		ttls = append(ttls, voter.Own.TTL)
		if same := slices.Equal(voter.Own.Voters, own.Voters); same && voter.Name < founder.Name {
			founder = voter.Identity // so that members who found at once found the same line
		} else if !same && voter.Name < v.config.Name {
			rivals++
		}
	}
	if !able {
		c.divided = 0
		return Never
	}
	// One list may be a mistake, so those who agree get time to come first.
	if !a.majority(own.Voters, func(s *Stance) bool { return waited(s) && slices.Equal(s.Own.Voters, own.Voters) }) {
		c.divided = cmp.Or(c.divided, now)
		if due := c.divided.Add(own.TTL * (1 + rivals)); now < due {
			return due
		}
	}
	slices.Sort(ttls)
	own.TTL = ttls[len(ttls)-Majority(len(own.Voters))] // the longest that a majority allows
	c.charter = Charter{{Founding: founder.Incarnation, Generation: 1, Current: []Terms{own}}}
	return Never
}

// assembly is the voters that a member hears, itself first.
type assembly struct {
	voters []Peer
	lost   []string // less any that are heard after all
}

func (a assembly) stance(name string) *Stance {
	if index := slices.IndexFunc(a.voters, func(p Peer) bool { return p.Name == name }); index >= 0 {
		return a.voters[index].Stance
	}
	return nil
}

// divide counts the voters of a list that are heard and agree, and names the rest.
func (a assembly) divide(list []string, agrees func(*Stance) bool) (ayes int, others []string) {
	for _, name := range list {
		if s := a.stance(name); s != nil && agrees(s) {
			ayes++
		} else {
			others = append(others, name)
		}
	}
	return ayes, others
}

func (a assembly) majority(list []string, agrees func(*Stance) bool) bool {
	ayes, others := a.divide(list, agrees)
	return ayes > len(others)
}

// carried reports whether a majority agrees in each of some terms, leaving out
// the lost. Half will do if the other half is being dropped.
func (a assembly) carried(generation []Terms, agrees func(*Stance) bool, dropped func(string) bool) bool {
	for _, terms := range generation {
		ayes, others := a.divide(terms.Voters, agrees)
		others = slices.DeleteFunc(others, func(name string) bool { return slices.Contains(a.lost, name) })
		if ayes < len(others) || ayes == len(others) && slices.ContainsFunc(others, func(name string) bool { return !dropped(name) }) {
			return false
		}
	}
	return true
}

func nobody(string) bool { return false }

// propose adds the next generation to a line, if the voters' own terms call for
// one (rule 13). The list and the TTL are agreed apart from each other.
func (a assembly) propose(line Line) Line {
	next := line.Current[0]
	settled := !slices.ContainsFunc(line.Current, func(t Terms) bool { return !slices.Equal(t.Voters, next.Voters) })
	for _, voter := range a.voters {
		list := voter.Own.Voters
		agrees := func(s *Stance) bool { return slices.Equal(s.Own.Voters, list) }
		if a.majority(list, agrees) && a.carried(line.Current, agrees, func(name string) bool { return !slices.Contains(list, name) }) {
			next.Voters, settled = list, true
			break
		}
	}
	for _, voter := range a.voters {
		agrees := func(s *Stance) bool { return s.Own.TTL == voter.Own.TTL }
		if a.majority(next.Voters, agrees) && a.carried(line.Current, agrees, nobody) {
			next.TTL = voter.Own.TTL
			break
		}
	}
	if settled && (len(line.Current) > 1 || !sameTerms(next, line.Current[0])) {
		line.Next = []Terms{next}
	}
	return line
}

// retire drops a line's current generation, if a majority of each of its lists
// is ready (rule 14). The line inherits their bounds, so whoever learns of the
// retirement learns those with it.
func (a assembly) retire(line Line, wall Token) Line {
	ready := func(s *Stance) bool { return s.Bequest != Bounds{} && s.Honours.holds(line) }
	// This member's own time bounds what a lost voter may have granted.
	if !ready(a.voters[0].Stance) || !a.carried(line.Current, ready, nobody) {
		return line
	}
	heir := Line{Founding: line.Founding, Generation: line.Generation + 1, Current: line.Next, Inherited: line.Inherited}
	before, after := Charter{{Current: line.Current}}, Charter{heir}
	for _, voter := range a.voters {
		if before.Lists(voter.Name) && ready(voter.Stance) {
			heir.Inherited = heir.Inherited.max(voter.Bequest)
		}
	}
	if slices.ContainsFunc(a.lost, before.Lists) {
		heir.Inherited = heir.Inherited.max(Bounds{Token: wall, Tick: wall}) // nobody can ask them
	}
	for _, terms := range line.Current {
		heir.Dropped = append(heir.Dropped, terms.Voters...)
	}
	heir.Dropped = slices.DeleteFunc(append(heir.Dropped, line.Dropped...), after.Lists)
	heir.Dropped = heir.Dropped[:min(len(heir.Dropped), mostDropped)]
	return heir
}
