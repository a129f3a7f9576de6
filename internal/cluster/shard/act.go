package shard

import (
	"slices"

	"github.com/hustings/hustings/internal/cluster/timing"
)

// mostAsking is how many keys a member asks for at a time. If it asked for a large
// share at once, renewals would wait behind the requests, and a busy machine would
// lose keys as fast as it won them.
const mostAsking = 512

// act follows the plan, and returns the keys to take.
func (n *Nominator) act(now Time, due func(Time) bool) (take []string) {
	take = n.ask(now, due)
	if len(n.ready) == 0 && due(n.reviewAt) { // or else an answer is on its way, and brings another step
		n.review(due)
		n.reviewAt = now + timing.Rescan(n.ttl, len(n.open))
		take = append(take, n.ask(now, due)...)
	}
	return take
}

// ask returns as many of the ready keys as there is room for.
func (n *Nominator) ask(now Time, due func(Time) bool) (take []string) {
	for ; len(n.ready) > 0 && n.asking < mostAsking; n.ready = n.ready[1:] {
		k := n.ready[0]
		if !n.mayAsk(k, due) {
			continue
		}
		if m := k.target; m != n.self && n.agrees(m) && n.owned > 0 && now >= m.doubtedUntil {
			m.doubt = timing.Doubt(n.ttl, m.doubt)
			m.doubtedUntil = now + m.doubt
		}
		k.grip = asking
		n.engaged++
		n.asking++
		take = append(take, k.name)
	}
	return take
}

// review looks at each key that is not with its target, and queues or drops it if its time has come.
func (n *Nominator) review(due func(Time) bool) {
	n.open = slices.DeleteFunc(n.open, func(k *key) bool {
		switch {
		case n.mayAsk(k, due):
			n.ready = append(n.ready, k)
		case k.owner == n.self && k.target != n.self && k.grip == holding:
			if (k.wanted || n.agrees(k.target)) && due(max(n.settledAt, k.target.doubtedUntil)) {
				n.drop(k)
			}
		}
		return k.owner == k.target
	})
}

func (n *Nominator) mayAsk(k *key, due func(Time) bool) bool {
	if n.owned == 0 && n.engaged > 0 && k.target != n.self && n.agrees(k.target) {
		return false // until somebody wins a key, one request is enough to learn whether anybody can
	}
	return k.owner == nil && k.grip == idle && due(max(k.retryAt, n.turn(k)))
}

// turn returns when this member may ask for a free key.
func (n *Nominator) turn(k *key) Time {
	switch since := max(k.since, n.began); {
	case k.target == n.self:
		return 0
	case k.wanted || n.agrees(k.target):
		return max(since, k.target.gainedAt) + timing.Neglect(n.ttl) + n.stagger(k, 0)
	default:
		return since + timing.Courtesy(n.ttl) + n.stagger(k, 0)
	}
}

// stagger keeps members from asking for one key at one moment. It has few values,
// so that many keys share each wake.
func (n *Nominator) stagger(k *key, round Time) Time {
	return Time(mix(k.hash^n.salt+uint64(round))%8) * timing.Retry(n.ttl)
}
