package protocol_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

// operator edits lists and TTLs at random, and seldom finishes what it starts. It
// keeps to one assumption: voters whose memory is lost or out of date never make
// a majority of any terms, once there have been two sets of terms to confuse.
type operator struct {
	*campaign
	goal     lease.Terms
	lists    [][]string // all that any member has had
	longest  protocol.Duration
	meddled  bool
	ignorant map[*host]bool
}

func newOperator(c *campaign) *operator {
	o := &operator{campaign: c, longest: ttl, ignorant: map[*host]bool{}}
	o.goal = lease.Terms{Voters: o.names()[:max(1, c.size-c.random.IntN(3))], TTL: ttl}
	o.lists = [][]string{o.goal.Voters}
	for _, h := range c.hosts[:c.size] {
		if h.index < len(o.goal.Voters) {
			h.config.Voters = listing(o.goal.Voters)
			continue
		}
		// A spare waits, as a member that joins, until it is given a list.
		h.config.Voters, h.settings.Nominator, o.ignorant[h] = nil, nil, true
	}
	return o
}

func (o *operator) names() (names []string) {
	for _, h := range o.hosts[:o.size] {
		names = append(names, h.config.Name)
	}
	return names
}

func listing(names []string) map[string]string {
	list := map[string]string{}
	for _, name := range names {
		list[name] = "at " + name
	}
	return list
}

// meddle may pick new terms, and gives one member the latest list, or TTL, or both.
func (o *operator) meddle() {
	if o.chance(0.25) {
		o.goal.Voters = slices.DeleteFunc(o.names(), func(string) bool { return o.chance(0.3) })
	}
	if o.chance(0.15) {
		o.goal.TTL = ttl * protocol.Duration(1+o.random.IntN(2))
	}
	h := o.hosts[o.random.IntN(o.size)]
	config, settings, meddled := h.config, h.settings, o.meddled
	if slices.Contains(o.goal.Voters, h.config.Name) && o.chance(0.9) {
		h.config.Voters = listing(o.goal.Voters)
	}
	if o.chance(0.7) {
		h.setTTL(o.goal.TTL)
	}
	disk := h.disk
	if o.meddled = true; !o.keepsAssumption() || !h.config.Durable && !o.mayForget(h, disk) {
		h.config, h.settings, o.meddled = config, settings, meddled
		return
	}
	o.longest = max(o.longest, h.config.MaxTTL)
	if h.config.Voters != nil {
		o.lists = append(o.lists, slices.Sorted(maps.Keys(h.config.Voters)))
	}
	h.restart()
}

// mayForget reports whether a member may lose its memory, and if so notes that it has.
func (o *operator) mayForget(h *host, disk protocol.Write) bool {
	if h.index >= o.size {
		return true
	}
	o.catchUp()
	was, kept := o.ignorant[h], h.disk
	o.ignorant[h], h.disk = true, disk
	allowed := o.holds()
	o.ignorant[h], h.disk = was || allowed, kept
	return allowed
}

func (o *operator) keepsAssumption() bool {
	o.catchUp()
	return o.holds()
}

// catchUp clears the members that know all that anybody does.
func (o *operator) catchUp() {
	for h := range o.ignorant {
		if o.Crashed(h.index) || o.Process(h.index) == nil || h.config.Voters == nil {
			continue
		}
		knows := h.member.Charter()
		if h.config.Durable {
			knows = h.disk.Honours
		}
		if len(knows) > 0 && !slices.ContainsFunc(o.hosts, func(other *host) bool { return other.member != nil && !other.member.Charter().Equal(knows) }) {
			delete(o.ignorant, h)
		}
	}
}

func (o *operator) holds() bool {
	for h, ignorant := range o.ignorant {
		lists := [][]string{slices.Collect(maps.Keys(h.config.Voters))}
		for terms := range h.disk.Honours.Terms() {
			lists = append(lists, terms.Voters)
		}
		if o.meddled && ignorant && slices.ContainsFunc(lists, func(list []string) bool {
			return len(list) > 0 && o.majority(list, func(h *host) bool { return o.ignorant[h] })
		}) {
			return false
		}
	}
	return true
}

func (o *operator) majority(list []string, counts func(*host) bool) bool {
	others := slices.DeleteFunc(slices.Clone(list), func(name string) bool { return counts(o.hosts[o.byName[name]]) })
	return len(list)-len(others) >= lease.Majority(len(list))
}

// quorum returns the fewest of some hosts that are a majority of every list there has been.
// It gives a list to any of them that has none.
func (o *operator) quorum(hosts []int) []int {
	for count := range hosts {
		chosen := func(h *host) bool { return slices.Contains(hosts[:count], h.index) && h.config.Voters != nil }
		if !slices.ContainsFunc(o.lists, func(list []string) bool { return !o.majority(list, chosen) }) {
			return hosts[:count]
		}
	}
	for _, h := range o.hosts[:o.size] {
		if h.config.Voters == nil {
			o.lists = append(o.lists, o.names())
			h.config.Voters = listing(o.names())
			h.restart()
		}
	}
	return hosts
}

// finish mends everything, rolls one set of terms over all the voters, and demands
// that they come to honour just those.
func (o *operator) finish() string {
	o.HealAll()
	for _, h := range o.hosts {
		h.idle, h.unhealthy, h.diskFull, h.diskDelay, h.drain = false, false, false, 3, 0
		o.revive(h)
		h.do(1, h.tell)
	}
	o.runFor(o.longest)
	want := lease.Terms{Voters: o.names(), TTL: o.goal.TTL}
	for _, h := range o.hosts[:o.size] {
		h.config.Voters = listing(want.Voters)
		h.setTTL(want.TTL)
		h.restart()
		o.runFor(ttl / 10)
	}
	o.longest = max(o.longest, want.TTL)
	return o.await(want)
}

// lose ends some voters for good, perhaps most, and restarts the rest without them
// while links between those come and go.
func (o *operator) lose() string {
	order := o.random.Perm(o.size)
	count := 1 + o.random.IntN(o.size-1)
	o.judgeTokens = o.goodWalls // the last token may have gone with them
	want := lease.Terms{TTL: o.goal.TTL}
	var lost []string
	for i, index := range order {
		if h := o.hosts[index]; i < count {
			h.crash()
			lost = append(lost, h.config.Name)
		} else {
			want.Voters = append(want.Voters, h.config.Name)
		}
	}
	slices.Sort(want.Voters)
	for _, index := range order[count:] {
		h := o.hosts[index]
		h.config.Voters, h.config.Lost = listing(want.Voters), lost
		h.restart()
		o.sever(index, order[o.random.IntN(o.size)])
		o.runFor(o.upTo(2 * o.longest))
	}
	o.HealAll()
	return o.await(want)
}

// await demands that the members come to honour just some terms, and have a leader.
func (o *operator) await(want lease.Terms) string {
	for range 8 * o.longest / (ttl / 4) {
		if o.runFor(ttl / 4); o.violation != "" || o.settledOn(want) {
			failure, _ := o.recover()
			return failure
		}
	}
	return fmt.Sprintf("the change to %v has not finished by tick %d: %s honours %+v", want, o.Now(), want.Voters[0], o.hosts[o.byName[want.Voters[0]]].member.Charter())
}

// settledOn reports whether every running member knows of just one set of terms.
func (c *cluster) settledOn(want lease.Terms) bool {
	return !slices.ContainsFunc(c.hosts, func(h *host) bool {
		if c.Crashed(h.index) {
			return false
		}
		terms := slices.Collect(h.member.Charter().Terms())
		return len(terms) == 0 || slices.ContainsFunc(terms, func(t lease.Terms) bool { return t.Compare(want) != 0 })
	})
}

// generations counts the changes of terms that the first host knows to have finished.
func (c *cluster) generations() (count int) {
	for _, line := range c.hosts[0].member.Charter() {
		count += int(line.Generation) - 1
	}
	return count
}
