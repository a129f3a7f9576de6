package contrast

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Event tells what changed at one moment, in each account. One may have nothing to tell.
type Event struct {
	Time  election.Time `json:"time"`
	Bully string        `json:"bully,omitempty"`
	Lease string        `json:"lease,omitempty"`
}

// tell finds the events by comparing each frame with the last, so it can say only what happened.
func (r *Run) tell() {
	for index := 1; index < len(r.Frames); index++ {
		c := change{r.Frames[index-1], r.Frames[index]}
		fault := r.tellFault(timeOf(index))
		bully, lease := slices.Concat(fault, c.tellBully()), slices.Concat(fault, c.tellLease())
		if len(bully)+len(lease) > 0 {
			r.Events = append(r.Events, Event{timeOf(index), strings.Join(bully, " "), strings.Join(lease, " ")})
		}
	}
}

func (r *Run) tellFault(now election.Time) []string {
	victims := r.Fault.Victims
	switch kind, begins := r.Fault.Kind, now == r.During.From; {
	case !begins && now != r.During.To:
		return nil
	case kind == Partition && begins:
		return say(victims, "is cut off from the rest.", "are cut off from the rest.")
	case kind == Partition:
		return []string{"The partition heals."}
	case kind == Freeze && begins:
		return say(victims, "freezes, though its clock runs on.", "freeze, though their clocks run on.")
	case kind == Freeze:
		return say(victims, "wakes.", "wake.")
	case begins:
		return say(victims, "crashes.", "crash.")
	default:
		return say(victims, "starts again, remembering nothing.", "start again, remembering nothing.")
	}
}

// say returns a sentence about one process or several, and none about none.
func say(ids []election.ID, one, several string) []string {
	switch len(ids) {
	case 0:
		return nil
	case 1:
		return []string{instance.List(ids) + " " + one}
	default:
		return []string{instance.List(ids) + " " + several}
	}
}

func seconds(d election.Duration) string {
	return strconv.FormatFloat(float64(d)/1000, 'f', -1, 64) + " s"
}

type change struct{ before, after Frame }

// who returns the processes, of those that have not crashed, that changed in some way.
func (c change) who(changed func(id election.ID, was, is Status) bool) []election.ID {
	return slices.DeleteFunc(everyone(), func(id election.ID) bool {
		return c.after[id-1].Down == Crash || !changed(id, c.before[id-1], c.after[id-1])
	})
}

func (c change) tellBully() []string {
	doubters := c.who(func(id election.ID, was, is Status) bool {
		return is.Leader == election.None && was.Leader != election.None && was.Leader != id
	})
	deposed := c.who(func(id election.ID, was, is Status) bool { return was.Leader == id && is.Leader != id })
	elected := c.who(func(id election.ID, was, is Status) bool { return was.Leader != id && is.Leader == id })
	told := slices.Concat(
		say(deposed, "hears of a higher id, and steps down.", "hear of a higher id, and step down."),
		say(doubters, "gives up on its leader, and holds an election.", "give up on their leader, and hold an election."),
		say(elected, "hears from no higher id, and leads.", "hear from no higher id, and lead."),
	)
	if len(elected) > 0 {
		sitting := c.who(func(id election.ID, was, is Status) bool { return was.Leader == id && is.Leader == id })
		told = append(told, say(sitting, "still takes itself for the leader.", "still take themselves for leaders.")...)
	}
	for _, leader := range everyone() {
		followers := c.who(func(id election.ID, was, is Status) bool {
			return id != leader && was.Leader != leader && is.Leader == leader
		})
		told = append(told, say(followers, "follows "+name(leader)+".", "follow "+name(leader)+".")...)
	}
	return told
}

func (c change) tellLease() (told []string) {
	for _, id := range everyone() {
		was, is := c.before[id-1], c.after[id-1]
		switch lost := was.LeaseLeft > 0 && is.LeaseLeft == 0; {
		case is.Down == Crash:
		case lost && was.LeaseLeft <= step:
			told = append(told, fmt.Sprintf("%d has not renewed its lease with a majority, so by its own clock it stops leading.", id))
		case lost:
			told = append(told, fmt.Sprintf("%d is no longer bully's choice, so it stops leading and releases its grants.", id))
		case is.LeaseLeft > 0 && was.LeaseLeft == 0:
			told = append(told, fmt.Sprintf("%d has grants from a majority, and leads with token %d.", id, is.Token))
		case is.Asking && !was.Asking:
			told = append(told, fmt.Sprintf("Bully has chosen %d, which asks for the lease.%s", id, c.obstacle(id)))
		}
		expired := c.who(func(_ election.ID, was, is Status) bool {
			return was.Grantee == id && is.Grantee != id && was.GrantLeft <= step
		})
		if len(expired) > 0 {
			told = append(told, fmt.Sprintf("The grant to %d runs out at %s.", id, instance.List(expired)))
		}
	}
	for _, id := range everyone() {
		granting := c.who(func(_ election.ID, was, is Status) bool { return was.Grantee != id && is.Grantee == id })
		if len(granting) > 0 {
			told = append(told, say(granting, "grants to "+name(id)+".", "grant to "+name(id)+".")...)
			if all := c.who(func(_ election.ID, _, is Status) bool { return is.Grantee == id }); len(all) <= size/2 {
				told = append(told, fmt.Sprintf("That makes %d of %d, which is no majority.", len(all), size))
			}
		}
	}
	return slices.Concat(told,
		say(c.who(func(_ election.ID, was, is Status) bool { return is.Waiting && !was.Waiting }), "cannot vote for one TTL.", "cannot vote for one TTL."),
		say(c.who(func(_ election.ID, was, is Status) bool { return was.Waiting && !is.Waiting }), "may vote again.", "may vote again."),
	)
}

// obstacle says whose grants stand in a nominee's way.
func (c change) obstacle(nominee election.ID) string {
	for _, holder := range everyone() {
		bound := c.who(func(_ election.ID, _, is Status) bool { return is.Grantee == holder })
		if holder != nominee && len(bound) > size/2 {
			return fmt.Sprintf(" It must wait, as a majority still grants to %d.", holder)
		}
	}
	return ""
}
