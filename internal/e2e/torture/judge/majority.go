package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// majority is some members, who are sound only while they are a majority of every
// list. None is sound before the log says so.
type majority struct {
	members []string
	sound   bool
	since   time.Duration
}

func subsetsOf(members []string) (all []majority) {
	for set := range uint(1) << len(members) {
		var m majority
		for i, name := range members {
			if set>>i&1 == 1 {
				m.members = append(m.members, name)
			}
		}
		all = append(all, m)
	}
	return all
}

func within(members []string, part string) bool {
	for end := range strings.SplitSeq(part, ">") {
		if !slices.Contains(members, end) {
			return false
		}
	}
	return true
}

func (j *judge) broken(parts []string) error {
	for _, part := range parts {
		if !within(j.rules.Members, part) {
			return fmt.Errorf("%q is neither a member nor a link", part)
		}
	}
	j.faulty = parts
	j.review()
	return nil
}

func (j *judge) relist(lists []string) error {
	j.lists = nil
	for _, list := range lists {
		if !within(j.rules.Members, strings.ReplaceAll(list, ",", ">")) {
			return fmt.Errorf("%q is not a list of members", list)
		}
		j.lists = append(j.lists, strings.Split(list, ","))
	}
	j.review()
	return nil
}

func (j *judge) review() {
	for i := range j.majorities {
		m := &j.majorities[i]
		if !m.sound {
			m.since = j.now
		}
		m.sound = Carries(m.members, j.lists) && !slices.ContainsFunc(j.faulty, func(part string) bool { return within(m.members, part) })
	}
}

// Carries reports whether some members are a majority of every list.
func Carries(members []string, lists [][]string) bool {
	return !slices.ContainsFunc(lists, func(list []string) bool {
		others := slices.DeleteFunc(slices.Clone(list), func(name string) bool { return slices.Contains(members, name) })
		return 2*len(others) >= len(list)
	})
}

// wait returns the longest that any sound majority has now been without work.
func (j *judge) wait(p *post) (longest time.Duration, by []string) {
	for _, m := range j.majorities {
		if wait := j.now - max(m.since, p.lastWork); m.sound && wait >= longest {
			longest, by = wait, m.members
		}
	}
	return longest, by
}

func (j *judge) checkWait(p *post) {
	wait, by := j.wait(p)
	j.LongestWait = max(j.LongestWait, wait)
	if wait > j.rules.Bound && !p.overdue {
		p.overdue = true
		j.violate(p, LeaderComes, "%v were sound and nobody worked for %v, over the bound of %v", by, wait, j.rules.Bound)
	}
}
