package leasecheck

import (
	"math/bits"
	"reflect"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// This file keeps a search finite however long a run takes, and is all that a
// search knows of the lease's private fields. The walks use none of it.

// now is what every clock reads, always. A tick moves the stored times back instead.
const now = 100 * lease.Time(tick)

// aged returns the edit that moves times back, and stops each where it no longer matters.
func aged(by, longest lease.Duration) edit {
	return func(field string, v reflect.Value) {
		if v.Type() != reflect.TypeFor[lease.Time]() || v.IsZero() {
			return
		}
		t := lease.Time(v.Int()).Add(-by)
		switch field {
		case "until", "expires":
			if t <= now {
				t = 0
			}
		case "heard", "sent", "Sent":
			if t.Add(longest) <= now {
				t = 0
			}
		case "deadline":
			t = max(t, now)
		case "started", "since":
			t = max(t, now.Add(-longest))
		case "divided":
			t = max(t, now.Add(-maxMembers*longest))
		}
		v.SetInt(int64(t))
	}
}

// tidyMember returns the edit that clears what can no longer affect a voter.
func tidyMember(m *member, longest lease.Duration) edit {
	age := aged(0, longest)
	waiting, founded, changing := false, false, false
	if m.voter != nil {
		waiting = m.voter.Stance().Waiting()
		for _, line := range m.voter.Stance().Honours {
			founded, changing = true, changing || len(line.Next) > 0
		}
	}
	return func(field string, v reflect.Value) {
		switch {
		case field == "epochs", field == "expiry", field == "Stored" && !waiting, field == "divided" && founded,
			(field == "since" || field == "bequest") && !changing:
			v.SetZero()
		default:
			age(field, v)
		}
	}
}

// forgottenTokens is the edit for a model that does not judge P2. It only lets a voter grant more.
func forgottenTokens(field string, v reflect.Value) {
	if field == "Token" || field == "token" {
		v.SetUint(min(v.Uint(), 1))
	}
}

// tidyContender is tidyMember for a holder. Its counter then numbers only its tenures.
func tidyContender(c *seeker, longest lease.Duration) edit {
	age := aged(0, longest)
	return func(field string, v reflect.Value) {
		switch field {
		case "counter":
			v.SetUint(uint64(c.begun))
		case "summed":
			v.SetZero()
		default:
			age(field, v)
		}
	}
}

// Sequence numbers and epochs are *serials*: the lease only compares them, and only
// within a *lane*, which is one of the two kinds between one holder and one voter.
// So the search gives a new one the top rank of its lane, and then closes the gaps.
const (
	lanes    = 2 * Contenders * maxMembers
	laneSize = 16
	topRank  = laneSize - 1
	// An incarnation is above all serials, and so is an epoch that has just been made from it.
	firstIncarnation = 1 << 16
)

func sequenceLane(contender, place int) int { return 2 * (contender*maxMembers + place) }
func epochLane(contender, place int) int    { return sequenceLane(contender, place) + 1 }
func serial(lane, rank int) uint64          { return uint64((1+lane)*laneSize + rank) }

func isSerial(field string) bool {
	return field == "sequence" || field == "Sequence" || field == "epoch" || field == "Epoch"
}

// serials has a bit for each serial that something holds.
type serials [lanes * laneSize / 64]uint64

func (s *serials) add(value uint64) {
	if value != 0 {
		s[(value-laneSize)/64] |= 1 << ((value - laneSize) % 64)
	}
}

func (s *serials) ranks(lane int) uint16 { return uint16(s[lane/4] >> (lane % 4 * laneSize)) }

// rankedEpoch returns the edit that puts a newly opened epoch in its lane.
func rankedEpoch(lane int) edit {
	return func(field string, v reflect.Value) {
		if isSerial(field) && v.Uint() >= firstIncarnation {
			v.SetUint(serial(lane, topRank))
		}
	}
}

// closedGaps returns the edit that renumbers a lane, given the ranks in use.
func closedGaps(lane int, used uint16) edit {
	return func(field string, v reflect.Value) {
		if isSerial(field) && v.Uint()/laneSize == serial(lane, 0)/laneSize {
			v.SetUint(serial(lane, bits.OnesCount16(used&(1<<(v.Uint()%laneSize)-1))))
		}
	}
}
