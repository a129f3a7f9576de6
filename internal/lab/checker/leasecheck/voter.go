package leasecheck

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// machine is a real voter and its floor, with the disk and clock around them.
type machine struct {
	voter lease.Voter
	floor lease.Floor
	wall  lease.Token // what the wall clock will read when the wait ends

	hasDisk bool
	disk    directory
	writing *directory // on its way to the disk
}

type directory struct {
	floor  lease.Token
	record lease.Record
}

type voterAction = action[machine]

func (p *plan) boot(hasDisk bool, disk directory, wall lease.Token) machine {
	m := machine{voter: *lease.NewVoter(hasDisk), floor: lease.NewFloor(now, p.TTL, disk.floor), wall: wall, hasDisk: hasDisk, disk: disk}
	if disk.record != (lease.Record{}) {
		m.voter = *lease.RestoreVoter(now, disk.record)
	}
	m.advance()
	return m
}

func (m *machine) advance() bool {
	ended := m.floor.Advance(now, m.wall)
	// The clock is needed until the floor is stored, as a restart would wait again.
	if !m.hasDisk && !m.floor.Waiting() || m.disk.floor != 0 && !m.floor.Waiting() {
		m.wall = 0
	}
	return ended
}

// voterActions lets a voter receive any message that has been sent, as often as
// it likes or never, and restart at any moment. heard says which answers matter.
func (p *plan) voterActions(inputs []message, heard func(message) bool) []voterAction {
	say := func(answer lease.Answer, ready bool) message {
		if !ready {
			return message{}
		}
		m := message{kind: refusal, tenure: p.indexOf(answer.Tenure), sequence: answer.Sequence}
		if answer.Verdict == lease.Granted {
			m.kind = grant
		}
		if !heard(m) {
			return message{}
		}
		return m
	}
	actions := []voterAction{{label{tick: true}, func(m *machine) (outcome, bool) {
		return outcome{shows: sawWaited.when(m.advance())}, true
	}}}
	for _, input := range inputs {
		actions = append(actions, voterAction{label{text: "receives " + p.describe(input), input: input}, func(m *machine) (outcome, bool) {
			if input.kind == release {
				granted, _ := m.voter.Grant(now)
				m.voter.Release(p.tenure(input.tenure))
				return outcome{shows: sawReleased.when(granted == p.tenure(input.tenure))}, true
			}
			return outcome{output: say(m.voter.Vote(now, m.floor, p.requestOf(input)))}, true
		}})
	}
	return slices.Concat(actions, diskActions(say), p.restarts(inputs))
}

func diskActions(say func(lease.Answer, bool) message) []voterAction {
	endWrite := func(text string, lands, reported bool) voterAction {
		return voterAction{label{text: text}, func(m *machine) (outcome, bool) {
			if m.writing == nil {
				return outcome{}, false
			}
			if lands {
				m.disk = *m.writing
			}
			m.writing = nil
			m.advance()
			output := say(m.voter.EndWrite(reported))
			return outcome{output, sawStored.when(output.kind == grant)}, true
		}}
	}
	return []voterAction{
		{label{text: "stores its floor"}, func(m *machine) (outcome, bool) {
			m.disk.floor = m.floor.Promise
			m.advance()
			return outcome{}, m.hasDisk
		}},
		{label{text: "begins a write"}, func(m *machine) (outcome, bool) {
			record, ok := m.voter.BeginWrite()
			m.writing = &directory{m.floor.Promise, record}
			return outcome{}, ok
		}},
		endWrite("ends its write", true, true),
		endWrite("fails its write", false, false),
		endWrite("fails its write, which reaches the disk all the same", true, false),
	}
}

func (p *plan) restarts(inputs []message) []voterAction {
	actions := []voterAction{{label{text: "restarts with its directory"}, func(m *machine) (outcome, bool) {
		if !m.hasDisk {
			return outcome{}, false
		}
		*m = p.boot(true, m.disk, m.wall)
		granted, _ := m.voter.Grant(now)
		return outcome{shows: sawRestored.when(granted != lease.Tenure{})}, true
	}}}
	// If wall clocks agree, a voter's will pass, during its wait, every token that
	// has been sent by now. If not, it may stay below them all.
	highest := lowestToken - 1
	if p.clocksAgree {
		highest = slices.Max(p.tokens)
	}
	for wall := lowestToken - 1; wall <= highest; wall++ {
		var bars messageSet
		for _, input := range inputs {
			if p.clocksAgree && p.tokens[input.tenure] > wall {
				bars |= bitOf(&inputs, input)
			}
		}
		for i, how := range []string{"with an empty directory", "without a directory"} {
			text := fmt.Sprintf("restarts %s; its wall clock will read %d", how, wall)
			actions = append(actions, voterAction{label{text: text, bars: bars}, func(m *machine) (outcome, bool) {
				*m = p.boot(i == 0, directory{}, wall)
				return outcome{}, true
			}})
		}
	}
	return actions
}
