package quorum

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/status"
)

// camp is the voters that have the same own terms.
type camp struct {
	lease.Terms
	names []string
}

// camps groups the voters that are heard, the largest camp first. A voter that a
// finished change has dropped is left out: all that remains is to stop it.
func (s *snapshot) camps() (camps []camp) {
	for _, peer := range s.Peers {
		if peer.Stance == nil || peer.Stance.Own.TTL == 0 || s.dropped(peer.Name) {
			continue
		}
		i := slices.IndexFunc(camps, func(c camp) bool { return c.Compare(peer.Stance.Own) == 0 })
		if i < 0 {
			i, camps = len(camps), append(camps, camp{Terms: peer.Stance.Own})
		}
		camps[i].names = append(camps[i].names, peer.Name)
	}
	slices.SortStableFunc(camps, func(a, b camp) int { return len(b.names) - len(a.names) })
	return camps
}

func (s *snapshot) dropped(name string) bool {
	return !s.charter.Lists(name) && slices.ContainsFunc(s.charter, func(line lease.Line) bool { return slices.Contains(line.Dropped, name) })
}

func (s *snapshot) stance(name string) *lease.Stance {
	for _, peer := range s.Peers {
		if peer.Name == name {
			return peer.Stance
		}
	}
	return nil
}

func (s *snapshot) unheard(voters []string) []string {
	return slices.DeleteFunc(slices.Clone(voters), func(name string) bool { return s.stance(name) != nil })
}

// honoured returns the distinct terms of the present generations, and of the next.
func (s *snapshot) honoured() (current, next []lease.Terms) {
	for _, line := range s.charter {
		current, next = append(current, line.Current...), append(next, line.Next...)
	}
	distinct := func(all []lease.Terms) []lease.Terms {
		slices.SortFunc(all, lease.Terms.Compare)
		return slices.CompactFunc(all, func(a, b lease.Terms) bool { return a.Compare(b) == 0 })
	}
	return distinct(current), distinct(next)
}

// listsAgree reports whether this member has seen that no change of voters is under way.
func (s *snapshot) listsAgree() bool {
	if s.config.Mode == ModeAvailable {
		return !slices.ContainsFunc(s.links, func(link transport.Link) bool { return link.Guest })
	}
	current, next := s.honoured()
	if len(current) != 1 || len(next) > 0 || !s.Quorum || len(s.outdated) > 0 {
		return false
	}
	for _, c := range s.camps() {
		// A voter that has yet to store the change could still need the old list.
		if !slices.Equal(c.Voters, current[0].Voters) || slices.ContainsFunc(c.names, func(name string) bool { return !s.stance(name).Honours.Equal(s.charter) }) {
			return false
		}
	}
	return true
}

func (s *snapshot) terms() *status.Terms {
	if s.config.Mode == ModeAvailable {
		return nil
	}
	public := func(all []lease.Terms) []status.Proposal {
		proposals := []status.Proposal{}
		for _, terms := range all {
			proposals = append(proposals, status.Proposal{Voters: terms.Voters, TTLMs: milliseconds(terms.TTL)})
		}
		return proposals
	}
	current, next := s.honoured()
	report := &status.Terms{Current: public(current), Next: public(next), Settings: map[string]status.Proposal{}}
	for _, c := range s.camps() {
		for _, name := range c.names {
			report.Settings[name] = public([]lease.Terms{c.Terms})[0]
		}
	}
	report.Note, report.WaitsFor = s.explainTerms(current, next)
	if report.WaitsFor == nil {
		report.WaitsFor = []string{}
	}
	return report
}

func describe(all ...lease.Terms) string {
	var each []string
	for _, terms := range all {
		each = append(each, fmt.Sprintf("%s with a TTL of %v", strings.Join(terms.Voters, ","), time.Duration(terms.TTL)))
	}
	return strings.Join(each, ", and ")
}

// explainTerms says what change is under way or proposed, and what would finish it.
func (s *snapshot) explainTerms(current, next []lease.Terms) (note string, waitsFor []string) {
	camps := s.camps()
	proposal := slices.IndexFunc(camps, func(c camp) bool { return len(current) != 1 || c.Compare(current[0]) != 0 })
	switch {
	case len(next) > 0:
		note = fmt.Sprintf("the terms are changing from %s to %s", describe(current...), describe(next...))
		if advice, gone := s.absent(current); gone != nil {
			return note + "; " + advice, gone
		}
		return note + ", which ends once the leases under the old terms have", nil
	case proposal < 0, len(current) == 0 && len(camps) == 1:
		return "", nil
	}
	var each []string
	for _, c := range camps {
		each = append(each, fmt.Sprintf("%s: %s", list(c.names), describe(c.Terms)))
	}
	note = fmt.Sprintf("the voters' own terms (%s)", strings.Join(each, "; "))
	if len(current) == 0 {
		return note + " differ: give them all the same", nil
	}
	goal := camps[proposal]
	note += " are not all those in force, " + describe(current...)
	for _, terms := range current {
		leaving := slices.DeleteFunc(slices.Clone(terms.Voters), func(name string) bool { return slices.Contains(goal.Voters, name) })
		if gone := s.unheard(leaving); 2*len(leaving) > len(terms.Voters) && !s.allLost(gone, len(leaving)) {
			return fmt.Sprintf("%s; unless that is a mistake, drop %s in two steps, as they are more than half, or stop them for good and restart the rest with --lost %s",
				note, list(leaving), strings.Join(leaving, ",")), leaving
		}
	}
	waitsFor = slices.DeleteFunc(slices.Clone(goal.Voters), func(name string) bool { return slices.Contains(goal.names, name) })
	if len(waitsFor) > 0 {
		note = fmt.Sprintf("%s; to finish the change, run %s with the settings of %s, or undo those", note, list(waitsFor), goal.names[0])
	}
	if advice, gone := s.absent(current); gone != nil && len(waitsFor) == 0 {
		return note + "; " + advice, gone
	}
	return note, waitsFor
}

// allLost reports whether some number of voters are all unheard and called lost.
func (s *snapshot) allLost(unheard []string, count int) bool {
	return len(unheard) == count && !slices.ContainsFunc(unheard, func(name string) bool { return !slices.Contains(s.config.Lost, name) })
}

// absent names the voters without whom some terms have no majority.
func (s *snapshot) absent(generation []lease.Terms) (advice string, gone []string) {
	for _, terms := range generation {
		if gone = s.unheard(terms.Voters); len(terms.Voters)-len(gone) < lease.Majority(len(terms.Voters)) && !s.allLost(gone, len(gone)) {
			return fmt.Sprintf("that needs a majority of %s: start %s, or if they are gone for good, restart the rest on a list without them and with --lost %s",
				strings.Join(terms.Voters, ","), list(gone), strings.Join(gone, ",")), gone
		}
	}
	return "", nil
}
