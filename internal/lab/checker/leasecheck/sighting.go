package leasecheck

// sighting is a set of things that must each happen in some run. A lease that
// never let anyone lead would keep every promise.
type sighting uint32

// The things that must sometimes happen.
const (
	sawWon sighting = 1 << iota
	sawExtended
	sawLapsed
	sawHandedOver
	sawWaited
	sawUnstored
	sawReleased
	sawNewEpoch
	sawRegranted
	sawLate
	sawClaimed
	sawTickRefused
	sawFounded
	sawAdded
	sawJoint
	sawRetired
	sawHeir
	sawForgotten
	sawLost
	sawAssumed

	sawAll = sawAssumed<<1 - 1
)

func (s sighting) when(seen bool) sighting {
	if seen {
		return s
	}
	return 0
}

// words describes each member of the set.
func (s sighting) words() (words []string) {
	for i, text := range []string{
		"a contender wins the lease",
		"a heartbeat extends it",
		"a lease lapses",
		"the lead passes from one tenure to another",
		"a voter waits out a start",
		"a grant or a claim waits for the disk",
		"a release frees a grant",
		"a new epoch takes a grant from a tenure",
		"a Renew gets a leader a grant",
		"a late request is ignored",
		"a tick is claimed",
		"a tick is refused as claimed",
		"voters found a line of terms",
		"a generation is added",
		"a contender leads while terms change",
		"a generation is retired",
		"a tenure begins under later terms",
		"a voter forgets terms",
		"a change leaves out a lost voter",
		"a run is stopped at the case that the lease assumes away",
	} {
		if s&(1<<i) != 0 {
			words = append(words, text)
		}
	}
	return words
}
